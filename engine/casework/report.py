"""The case report: one HTML file that holds its own pictures and needs no network."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go
import plotly.io
from plotly.offline import get_plotlyjs

from engine.casework.audits import changes_since
from engine.casework.cases.books import LABELS, Books
from engine.casework.cases.case import Case, case_for
from engine.casework.cases.cautions import cautions
from engine.casework.cases.evidence import held_by
from engine.casework.cases.subjects import Subject, mask_for, paid_since
from engine.casework.check_list import office_notes
from engine.casework.demands import Audit, audits_of
from engine.casework.dossier import Dossier
from engine.casework.leads import Queue, current_queue
from engine.casework.masking import Mask
from engine.casework.profiles import profile_under
from engine.casework.totals import Total, total_of
from engine.checks.shared.runs import runs_table
from engine.checks.shared.tables.using import UsesTables
from engine.core import documents
from engine.data import Dataset
from engine.errors import InputError
from engine.figures.profiles import trend_among_peers
from engine.figures.samples import overpayment_limits
from engine.profiles import wording
from engine.profiles.provider import role_of
from engine.sampling.projection import METHODS

TOP_PARTNERS = 10
ROWS_A_FINDING = 15
FIGURE_WIDTH = 670  # Fits between the margins of A4 and of Letter.


def current_report(dataset: Dataset, provider_id: str, show_beneficiaries: bool = False) -> str:
    """From the records as they stand now: of the provider's open case or, where there is none, of the provider."""
    if case := case_for(dataset, provider_id):
        return whole_case_report(Books.around(dataset.entry, dataset), case, show_beneficiaries)
    return case_report(Dossier.open(dataset, current_queue(dataset), provider_id), show_beneficiaries)


def case_report(dossier: Dossier, show_beneficiaries: bool = False) -> str:
    """Of a provider who has no case.

    Beneficiary ids are replaced by numbers, which hold only within this report, unless they are asked for.
    """
    dataset, report = dossier.dataset, _Parts(None if show_beneficiaries else Mask(dossier.identifiers()))
    audits = audits_of(dataset, dossier.provider_id)
    total = total_of(dataset, audits)
    return report.whole(
        "report/without_case.html",
        dossier=dossier,
        audits=audits,
        total=total,
        provider=report.provider(dossier),
        audited=report.audits(dataset, audits, total),
        method=report.method([dossier]),
    )


def whole_case_report(books: Books, case: Case, show_beneficiaries: bool = False, queue: Queue | None = None) -> str:
    """The case as it is on record, and then each subject as today's claims show it."""
    dataset, subjects = books.dataset_of(case), list(case.subjects.values())
    dossiers = _dossiers(dataset, subjects, queue) if dataset else []
    held = held_by(case)
    spoken_of = [*(lines for _, lines in held), *(dossier.identifiers() for dossier in dossiers)]
    report = _Parts(None if show_beneficiaries else mask_for(dataset, subjects, spoken_of))
    amounts = books.dollars(case)
    return report.whole(
        "report/case.html",
        case=case,
        figures={label: getattr(amounts, name) for name, label in LABELS.items()},
        paid_since=paid_since(dataset, subjects, case.opened).sentence,
        cautions=list(cautions(books, case)),
        findings=[(finding, report.lines(lines.head(ROWS_A_FINDING))) for finding, lines in held],
        audited=report.audits(dataset, books.audits(case), Total(tuple(books.parts(case))), case),
        history=_records(case.history(report.typed)),
        providers=[(dossier, report.provider(dossier)) for dossier in dossiers],
        method=report.method(dossiers, f" --case {case.number}") if dossiers else "",
    )


@dataclass
class _Parts:
    """The parts of one report, which share its mask and its pictures' script."""

    mask: Mask | None
    pictures: int = 0

    def whole(self, template: str, **values: object) -> str:
        return self._filled(template, plotly=get_plotlyjs() if self.pictures else "", **values)

    def provider(self, dossier: Dossier) -> str:
        checks, exhibits = dossier.marking_checks(), dossier.exhibits()
        figures = [exhibit.figure() for exhibit in exhibits]
        trend = dossier.trend_figure() if dossier.lead else None
        if trend and any(figure and figure.layout.title.text == trend.layout.title.text for figure in figures):
            trend = None  # A finding has this very picture.
        return self._filled(
            "report/provider.html",
            dossier=dossier,
            exhibits=list(zip(exhibits, map(self.picture, figures), strict=True)),
            trend=self.picture(trend),
            profile=self.profile(dossier),
            rows={check.label: self.lines(dossier.rows(check.name, limit=ROWS_A_FINDING)) for check in checks},
            history=_records(dossier.history()),
        )

    def profile(self, dossier: Dossier) -> str:
        if role_of(dossier.dataset, dossier.provider_id) is None:
            return ""
        found = profile_under(dossier.dataset, dossier.queue.settings, dossier.provider_id)
        compared = {"Its whole practice": found.overall, wording.HABITS: found.habits, wording.CODES: found.codes}
        return self._filled(
            "report/profile.html",
            finding=wording.finding(found),
            comparisons={title: wording.readable(rows) for title, rows in compared.items() if len(rows)},
            notes=[wording.HOW_TO_READ, *wording.cautions(found)],
            trend=self.picture(trend_among_peers(found.trend, found.when.kind, found.amount) if found.when else None),
            partners={title: rows.head(TOP_PARTNERS) for title, rows in wording.partners(found).items()},
        )

    def audits(self, dataset: Dataset | None, audits: Sequence[Audit], total: Total, case: Case | None = None) -> str:
        manifests = [stage.manifest for audit in audits for stage in audit.stages]
        return self._filled(
            "report/audits.html",
            audits=audits,
            total=total,
            case=case,
            limit_methods=METHODS,
            changes={manifest.key: changes_since(dataset, manifest) for manifest in manifests} if dataset else {},
            limits=[self.picture(audit.projection and overpayment_limits(audit.projection)) for audit in audits],
        )

    def method(self, dossiers: Sequence[Dossier], case_option: str = "") -> str:
        queue = dossiers[0].queue
        finding = {check.name: check for dossier in dossiers for check in dossier.checks()}
        return self._filled(
            "report/method.html",
            dataset=dossiers[0].dataset,
            queue=queue,
            arguments=f"--provider {dossiers[0].provider_id}{case_option}",
            methods=list(finding.values()) or [run.check for run in queue.runs if not run.obstacle],
            runs=_records(runs_table(queue.runs)),
            office=office_notes(queue.settings),
            uses_tables=any(isinstance(check, UsesTables) and check.tables for check in queue.settings.checks),
        )

    def typed(self, text: str) -> str:
        return self.mask.text(text) if self.mask else text

    def lines(self, lines: pd.DataFrame) -> list[dict]:
        return _records(self.mask.lines(lines) if self.mask and len(lines) else lines)

    def picture(self, figure: go.Figure | None) -> str:
        if figure is None:
            return ""
        self.pictures += 1
        figure.update_layout(width=FIGURE_WIDTH, font_family="system-ui, Segoe UI, sans-serif")
        name = f"figure-{self.pictures}"
        # Plotly escapes "<" in the JSON that it writes, so no label can end the script.
        return plotly.io.to_html(figure, {"staticPlot": True}, include_plotlyjs=False, full_html=False, div_id=name)

    def _filled(self, template: str, **values: object) -> str:
        return documents.render(template, masked=bool(self.mask), typed=self.typed, records=_records, **values)


def _dossiers(dataset: Dataset, subjects: Sequence[Subject], queue: Queue | None) -> list[Dossier]:
    dossiers = []
    for subject in subjects:
        if subject.is_provider_in(dataset):
            with suppress(InputError):  # It has left the claims, and what the case holds of it stands.
                dossiers.append(Dossier.open(dataset, queue or current_queue(dataset), subject.id))
    return dossiers


def _records(table: pd.DataFrame) -> list[dict]:
    """Rows for the template, with None for whatever is missing."""
    return table.astype(object).where(table.notna(), None).to_dict("records")
