"""Running a check, and the account of that run: what it found, what it could not look at, or why it did not run."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from engine.checks.shared.check import CannotRun, Check, Threshold
from engine.checks.shared.findings import Evidence, Skipped
from engine.core.cache import analysis
from engine.core.runner import Runner
from engine.core.table import total
from engine.core.words import listing, number
from engine.data import Dataset
from engine.data.roles import ROLES
from engine.errors import InputError

SWITCHED_OFF = "This office has switched it off."


@dataclass(frozen=True)
class Run:
    check: Check
    findings: int = 0
    remarks: tuple[str, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    obstacle: str = ""  # Why it did not run

    @property
    def coverage(self) -> str:
        """What it left unseen, if anything."""
        if self.obstacle:
            return f"Not checked. {self.obstacle}"
        return f"Could not look at {listing(each.words for each in self.skipped)}." if self.skipped else ""

    @property
    def notes(self) -> tuple[str, ...]:
        return (f"{self.check.label}: {self.coverage}", *self.remarks) if self.coverage else self.remarks


@analysis("Checking the claims")
def run(dataset: Dataset, check: Check, runner: Runner) -> tuple[Run, Evidence]:
    """A file too small or too odd for one check still gets the others' findings, and is told why."""
    if missing := [f"{ROLES[role].label.lower()} ({role})" for role in check.needs if not dataset.has(role)]:
        return Run(check, obstacle=f"This dataset has no column for {listing(missing, 'or')}."), Evidence()
    try:
        evidence = check.find(dataset, runner)
    except (CannotRun, InputError) as obstacle:
        return Run(check, obstacle=str(obstacle)), Evidence()
    return Run(check, len(evidence.findings), evidence.notes, _skipped(dataset, check.blind_spots(dataset))), evidence


def runs_table(runs: Iterable[Run]) -> pd.DataFrame:
    """The list of what ran, as people read it."""
    rows = [
        {
            "Check": each.check.label,
            "Ran": "Off" if each.obstacle == SWITCHED_OFF else "No" if each.obstacle else "Yes",
            "Findings": None if each.obstacle else each.findings,
            "Not looked at": each.obstacle or each.coverage,
            "Notes": " ".join(each.remarks),
            "Settings": settings_in_words(each.check),
        }
        for each in runs
    ]
    return pd.DataFrame(rows).astype({"Findings": "Int64"})


def settings_in_words(check: Check) -> str:
    return " ".join([*map(threshold_in_words, check.thresholds()), check.inputs()]).strip()


def threshold_in_words(threshold: Threshold) -> str:
    value, default = (number(each, digits=6) for each in (threshold.value, threshold.default))
    if threshold.value == threshold.default:
        return f"{threshold.meaning}: {value}."
    return f"{threshold.meaning}: {value}, set by this office in place of {default}."


def _skipped(dataset: Dataset, blind_spots: dict[str, str]) -> tuple[Skipped, ...]:
    return _counted(dataset, blind_spots) if blind_spots else ()


@analysis("Checking the claims")
def _counted(dataset: Dataset, blind_spots: dict[str, str], runner: Runner) -> tuple[Skipped, ...]:
    """Most checks have the same blind spots, which are counted once."""
    cases = " ".join(f"when {condition} then {place}" for place, condition in enumerate(blind_spots.values()))
    counts = dataset.lines.query(
        f"""
        select case {cases} end as place, count(*) as lines, coalesce({total("paid")}, 0) as dollars
        from t group by place having place is not null order by place"""
    )
    reasons = list(blind_spots)
    return tuple(
        Skipped(reasons[place], lines, dollars if dataset.has("paid") else None)
        for place, lines, dollars in counts.itertuples(index=False)
    )
