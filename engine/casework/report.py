"""The case report: one HTML file that holds its own pictures and needs no network."""

import pandas as pd
import plotly.graph_objects as go
import plotly.io
from plotly.offline import get_plotlyjs

from engine.casework.audits import changes_since
from engine.casework.check_list import office_notes
from engine.casework.demands import audits_of
from engine.casework.dossier import Dossier
from engine.casework.leads import current_queue
from engine.casework.masking import Mask
from engine.casework.totals import total_of
from engine.checks.shared.runs import runs_table
from engine.checks.shared.tables.using import UsesTables
from engine.core import documents
from engine.data import Dataset
from engine.figures.samples import overpayment_limits
from engine.sampling.projection import METHODS

TOP_CODES = TOP_PAYEES = 10
ROWS_A_FINDING = 15
FIGURE_WIDTH = 670  # Fits between the margins of A4 and of Letter.


def current_report(dataset: Dataset, provider_id: str, show_beneficiaries: bool = False) -> str:
    """From the records as they stand now, whatever has been decided or loaded since a page was drawn."""
    ranked = current_queue(dataset)
    return case_report(Dossier.open(dataset, ranked, provider_id), show_beneficiaries)


def case_report(dossier: Dossier, show_beneficiaries: bool = False) -> str:
    """Beneficiary ids are replaced by numbers, which hold only within this report, unless they are asked for."""
    rows = {check.label: dossier.rows(check.name, limit=ROWS_A_FINDING) for check in dossier.marking_checks()}
    mask = None if show_beneficiaries else Mask(dossier.identifiers())
    if mask:
        rows = {label: mask.lines(table) for label, table in rows.items()}
    shown = dossier.exhibits()
    figures = [_embedded(exhibit.figure(), f"figure-{n}") for n, exhibit in enumerate(shown)]
    trend = _embedded(dossier.trend_figure(), "trend")
    audits = audits_of(dossier.dataset, dossier.provider_id)
    manifests = [stage.manifest for audit in audits for stage in audit.stages]
    limits = [
        _embedded(audit.projection and overpayment_limits(audit.projection), f"limits-{n}")
        for n, audit in enumerate(audits)
    ]
    return documents.render(
        "case_report.html",
        dossier=dossier,
        exhibits=list(zip(shown, figures, strict=True)),
        trend=trend,
        plotly=get_plotlyjs() if trend or any(figures + limits) else "",
        codes=_records(dossier.codes().head(TOP_CODES)),
        orders=_records(dossier.orders().head(TOP_PAYEES)),
        rows={label: _records(table) for label, table in rows.items()},
        masked=not show_beneficiaries,
        typed=mask.text if mask else str,
        audits=audits,
        total=total_of(dossier.dataset, audits),
        limit_methods=METHODS,
        changes={manifest.key: changes_since(dossier.dataset, manifest) for manifest in manifests},
        limits=limits,
        history=_records(dossier.history()),
        methods=dossier.checks() or [run.check for run in dossier.queue.runs if not run.obstacle],
        runs=_records(runs_table(dossier.queue.runs)),
        office=office_notes(dossier.queue.settings),
        uses_tables=any(isinstance(check, UsesTables) and check.tables for check in dossier.queue.settings.checks),
        records=_records,
    )


def _embedded(figure: go.Figure | None, name: str) -> str:
    if figure is None:
        return ""
    figure.update_layout(width=FIGURE_WIDTH, font_family="system-ui, Segoe UI, sans-serif")
    # Plotly escapes "<" in the JSON that it writes, so no label can end the script.
    return plotly.io.to_html(figure, {"staticPlot": True}, include_plotlyjs=False, full_html=False, div_id=name)


def _records(table: pd.DataFrame) -> list[dict]:
    """Rows for the template, with None for whatever is missing."""
    return table.astype(object).where(table.notna(), None).to_dict("records")
