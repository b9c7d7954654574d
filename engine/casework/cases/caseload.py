"""The manager's view: the office's cases across datasets, with figures that add up."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import date

import pandas as pd

from engine.casework.cases.books import LABELS, Books, Dollars, pools
from engine.casework.cases.case import Case
from engine.casework.cases.events import STAGES
from engine.casework.cases.exposure import Exposure
from engine.casework.cases.subjects import paid_since
from engine.core.export import workbook_bytes
from engine.core.words import count, day, dollars, plural
from engine.data import stored_datasets
from engine.workspace import Workspace

NOBODY = "Nobody"
AGES = {"Up to 30 days": 30, "31 to 90 days": 90, "91 to 180 days": 180, "181 to 365 days": 365, "Over a year": 10**6}
ORDERS = {"stage": [stage.capitalize() for stage in STAGES], "age_band": list(AGES)}
GROUPINGS = {"stage": "Stage", "owner": "Owner", "age_band": "Age"}
HEADERS = {
    "number": "Case",
    "about": "Subjects",
    "stage": "Stage",
    "outcome": "Outcome",
    "owner": "Owner",
    "opened": "Opened",
    "age": "Age in days",
    "next_due": "Next due",
    "overdue": "Overdue",
    **LABELS,
    "dataset": "Dataset",
    "source": "Source",
    "allegation": "Allegation",
}
DUE_HEADERS = {
    "number": "Case",
    "about": "Subjects",
    "owner": "Owner",
    "what": "What",
    "on": "Due",
    "late": "Days late",
}
HOW_COUNTED = (
    "At risk is what the findings of open cases touch, and is not an overpayment. Identified is what appraised audits "
    "support. The four are views of the same money: never add them. A dollar that is in two cases counts in the older."
)


@dataclass(frozen=True)
class Row:
    case: Case
    books: Books
    dollars: Dollars  # Its share, so that rows add up


@dataclass(frozen=True)
class Caseload:
    rows: list[Row]  # Newest first
    today: date

    @classmethod
    def open(
        cls, workspace: Workspace, wanted: Callable[[Case], bool] = lambda _: True, today: date | None = None
    ) -> "Caseload":
        rows = []
        for books in map(Books, pools(stored_datasets(workspace))):
            exposure = Exposure()
            for case in filter(wanted, books.cases):
                at_risk = exposure.add_case(case) if case.is_open else 0.0
                rows.append(Row(case, books, Dollars(at_risk, books.identified(case), case.demanded, case.recovered())))
        return cls(sorted(rows, key=lambda row: row.case.steps[0].record.at, reverse=True), today or date.today())

    @property
    def dollars(self) -> Dollars:
        return Dollars(*(round(sum(getattr(row.dollars, name) for row in self.rows), 2) for name in LABELS))

    @property
    def sentence(self) -> str:
        in_hand, late = sum(row.case.is_open for row in self.rows), int((self.table()["overdue"] > 0).sum())
        overdue = f"{count(late)} overdue" if late else "none overdue"
        money = f"{dollars(self.dollars.recovered)} has been recovered, and {dollars(self.dollars.demanded)} demanded."
        return f"{plural(in_hand, 'case is', 'cases are')} open, with {overdue}. {money}"

    def table(self) -> pd.DataFrame:
        """`key`, `age_band` and the columns of `HEADERS`."""
        return pd.DataFrame(map(self._cells, self.rows), columns=["key", "age_band", *HEADERS])

    def by(self, grouping: str) -> pd.DataFrame:
        """For one of `GROUPINGS`: its value, `cases`, `overdue` and the four figures. Ages are of open cases."""
        cases = self.table().assign(cases=1, overdue=lambda rows: (rows["overdue"] > 0).astype(int))
        if grouping == "age_band":
            cases = cases[cases["stage"] != "Closed"]
        groups = cases.groupby(grouping)[["cases", "overdue", *LABELS]].sum().round(2)
        return groups.reindex(ORDERS.get(grouping, groups.index), fill_value=0).rename_axis(grouping).reset_index()

    def deadlines(self) -> pd.DataFrame:
        """`key` and the columns of `DUE_HEADERS`, the earliest first."""
        due = [
            (case.key, case.number, case.about, case.owner or NOBODY, what, on, max((self.today - on).days, 0))
            for case in (row.case for row in self.rows)
            for what, on in case.deadlines()
        ]
        return pd.DataFrame(due, columns=["key", *DUE_HEADERS]).sort_values(["on", "number"], ignore_index=True)

    def workbook(self) -> bytes:
        since = "Paid since opened"
        cases = self.table()[list(HEADERS)].rename(columns=HEADERS)
        cases.insert(list(HEADERS).index("dataset"), since, [_paid_since(row) for row in self.rows])
        sheets = {"Cases": cases}
        for name, label in GROUPINGS.items():
            sheets[f"By {label.lower()}"] = self.by(name).rename(columns=HEADERS | {name: label, "cases": "Cases"})
        sheets["Due"] = self.deadlines()[list(DUE_HEADERS)].rename(columns=DUE_HEADERS)
        payments = [
            (row.case.number, each.subject.label, each.on, each.amount, each.reference)
            for row in self.rows
            for each in row.case.recoveries
        ]
        sheets["Recoveries"] = pd.DataFrame(payments, columns=["Case", "From", "Date", "Recovered", "Reference"])
        sheets["About"] = pd.DataFrame({f"As of {day(self.today)}": [self.sentence, HOW_COUNTED]})
        return workbook_bytes(sheets, dict.fromkeys([*LABELS.values(), since], "$#,##0.00"))

    def _cells(self, row: Row) -> dict[str, object]:
        case, age, deadlines = row.case, row.case.age(self.today), [on for _, on in row.case.deadlines()]
        return {
            **{name: getattr(case, name) for name in ("key", "number", "about", "opened", "source", "allegation")},
            "stage": case.stage.capitalize(),
            "outcome": case.outcome or None,
            "owner": case.owner or NOBODY,
            "age": age,
            "age_band": next(band for band, oldest in AGES.items() if age <= oldest),
            "next_due": next(iter(deadlines), None),
            "overdue": sum(on < self.today for on in deadlines),
            "dataset": row.books.entry_of(case).name,
            **asdict(row.dollars),
        }


def _paid_since(row: Row) -> float | None:
    return paid_since(row.books.dataset_of(row.case), list(row.case.subjects.values()), row.case.opened).paid
