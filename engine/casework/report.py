"""The case report: one HTML file that holds its own pictures and needs no network."""

import re

import pandas as pd
import plotly.graph_objects as go
import plotly.io
from plotly.offline import get_plotlyjs

from engine.casework import decisions
from engine.casework.audits import samples_of
from engine.casework.dossier import Dossier
from engine.checks.shared.runs import runs_table
from engine.core import documents
from engine.figures.samples import overpayment_limits

TOP_CODES = 10
ROWS_A_FINDING = 15
SHORTEST_TELLING_ID = 5  # A shorter one would turn up in claim numbers and dates by chance.
FIGURE_WIDTH = 670  # Fits between the margins of A4 and of Letter.


def case_report(dossier: Dossier, show_beneficiaries: bool = False) -> str:
    """Beneficiary ids are replaced by numbers, which hold only within this report, unless they are asked for."""
    rows = {check.label: dossier.rows(check.name, limit=ROWS_A_FINDING) for check in dossier.marking_checks()}
    patients = dict.fromkeys(patient for table in rows.values() for patient in table.beneficiary_id.dropna())
    if not show_beneficiaries:
        labels = {patient: f"Patient {n}" for n, patient in enumerate(patients, 1)}
        rows = {label: _masked(table, labels) for label, table in rows.items()}
    shown = dossier.exhibits()
    figures = [_embedded(exhibit.figure(), f"figure-{n}") for n, exhibit in enumerate(shown)]
    trend = _embedded(dossier.trend_figure(), "trend")
    samples = samples_of(dossier.dataset, dossier.provider_id)
    limits = [
        _embedded(sample.appraisal and overpayment_limits(sample.appraisal), f"limits-{n}")
        for n, sample in enumerate(samples)
    ]
    return documents.render(
        "case_report.html",
        dossier=dossier,
        exhibits=list(zip(shown, figures, strict=True)),
        trend=trend,
        plotly=get_plotlyjs() if trend or any(figures + limits) else "",
        codes=_records(dossier.codes().head(TOP_CODES)),
        rows={label: _records(table) for label, table in rows.items()},
        masked=not show_beneficiaries,
        samples=samples,
        limits=limits,
        history=_records(decisions.history_table(dossier.history)),
        methods=dossier.checks() or [run.check for run in dossier.queue.runs if not run.obstacle],
        runs=_records(runs_table(dossier.queue.runs)),
        records=_records,
    )


def _masked(rows: pd.DataFrame, labels: dict[str, str]) -> pd.DataFrame:
    """Some payers build a claim's number from its patient's id, so the id is hidden there too."""
    telling = {re.escape(patient): "…" for patient in labels if len(patient) >= SHORTEST_TELLING_ID}
    texts = {column: rows[column].astype("str").replace(telling, regex=True) for column in ("claim_id", "detail")}
    return rows.assign(beneficiary_id=rows.beneficiary_id.map(labels), **texts)


def _embedded(figure: go.Figure | None, name: str) -> str:
    if figure is None:
        return ""
    figure.update_layout(width=FIGURE_WIDTH, font_family="system-ui, Segoe UI, sans-serif")
    # Plotly escapes "<" in the JSON that it writes, so no label can end the script.
    return plotly.io.to_html(figure, {"staticPlot": True}, include_plotlyjs=False, full_html=False, div_id=name)


def _records(table: pd.DataFrame) -> list[dict]:
    """Rows for the template, with None for whatever is missing."""
    return table.astype(object).where(table.notna(), None).to_dict("records")
