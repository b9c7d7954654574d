"""The queue: every check's findings, joined into one ranked row a provider."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from threading import Semaphore
from typing import Any

import pyarrow as pa

from engine.casework.office import DEFAULT_FLOOR, Office
from engine.casework.practices import known_practices
from engine.casework.ranking import ranked
from engine.checks import all_checks
from engine.checks.shared.check import Check
from engine.checks.shared.findings import Evidence, combined
from engine.checks.shared.runs import SWITCHED_OFF, Run, run
from engine.core.cache import analysis, working_file
from engine.core.runner import Runner
from engine.core.table import Table
from engine.data import Dataset, views

CHECKS_AT_ONCE = 3
MANY_LINES = 10_000_000  # From here on the checks take turns, since each query may need gigabytes.
# A newcomer to a known practice brings its group back.
EXPLAINED = """
with groups as (select "check", key, list(id) as members from t where list_contains($1, "check") group by all),
explained as (select "check", key from groups where exists (from practices where list_has_all(providers, members)))
select t.* replace (exists (from explained e where e."check" = t."check" and e.key = t.key) as set_aside) from t
order by subject, id, set_aside, strength desc, "check", key"""
STANDING_MARKS = """
from t anti join (from findings where set_aside) using (subject, id, "check", key)
order by subject, id, line_id, "check", key, detail"""


@dataclass(frozen=True)
class QueueSettings:
    checks: tuple[Check, ...]
    seed: int = 0
    known_practices: tuple[frozenset[str], ...] = ()
    switched_off: tuple[str, ...] = ()
    floor: float = DEFAULT_FLOOR

    @classmethod
    def current(cls, dataset: Dataset, seed: int = 0, *instead: Check) -> "QueueSettings":
        """With what people have recorded so far. A check given in `instead` runs, even if it is switched off."""
        office = Office.open(dataset.workspace)
        given = {check.name: check for check in instead}
        checks = [given.get(name) or check.current(dataset, seed) for name, check in all_checks().items()]
        switched_off = tuple(name for name in office.switched_off if name not in given)
        checks = [office.applied(check) for check in checks]
        running = [check for check in checks if check.name not in switched_off]
        together = tuple(check.beside(running) for check in checks)
        return cls(together, seed, known_practices(dataset), switched_off, office.floor)

    def of(self, name: str) -> Check:
        return next(check for check in self.checks if check.name == name)


@dataclass(frozen=True)
class Queue:
    leads: Table  # In rank order. Statuses change by the minute, so `worklist` joins them when it reads.
    small_sums: Table  # The same columns, for providers whose findings total less than the floor
    evidence: Evidence  # By subject, and then strongest first
    runs: tuple[Run, ...]  # One for every check, whether or not it could run
    settings: QueueSettings

    def row(self, provider_id: str) -> dict[str, Any] | None:
        """A provider's row among the leads or the small sums."""
        rows = (table.where(provider_id=provider_id).to_dict("records") for table in (self.leads, self.small_sums))
        return next((found[0] for found in rows if found), None)


@analysis("Ranking the leads")
def queue(dataset: Dataset, settings: QueueSettings, runner: Runner) -> Queue:
    dataset.require("A queue of leads", "provider_id")
    runs, parts = zip(*_run_all(dataset, settings, runner), strict=True)
    runner.report("Ranking the leads")
    found = combined(parts)
    findings = _with_known_practices(found.findings, settings)
    marks = found.marks.save_query(working_file("marks.parquet"), STANDING_MARKS, findings=findings)
    del found
    evidence = Evidence(findings, marks, tuple(note for each in runs for note in each.notes))
    rows = ranked(evidence, views.providers(dataset), settings.checks, settings.floor)
    leads, small_sums = (Table(rows.arrow("from t where is_small = ?", [is_small])) for is_small in (False, True))
    return Queue(leads, small_sums, evidence, runs, settings)


def current_queue(dataset: Dataset) -> Queue:
    return queue(dataset, QueueSettings.current(dataset))


def _run_all(dataset: Dataset, settings: QueueSettings, runner: Runner) -> list[tuple[Run, Evidence]]:
    """Side by side, since one check seldom keeps every core busy."""
    turns = Semaphore(CHECKS_AT_ONCE if dataset.account.lines < MANY_LINES else 1)

    def run_one(check: Check) -> tuple[Run, Evidence]:
        if check.name in settings.switched_off:
            return Run(check, obstacle=SWITCHED_OFF), Evidence()
        with nullcontext() if check.of_groups else turns:  # A search for groups spends minutes on one core.
            return run(dataset, check, runner.quiet())

    slowest_first = sorted(settings.checks, key=lambda check: not check.of_groups)
    here = replace(runner, executor=None, slots=CHECKS_AT_ONCE)
    results = here.map(run_one, slowest_first, "Checking the claims")
    by_name = {check.name: result for check, result in zip(slowest_first, results, strict=True)}
    return [by_name[check.name] for check in settings.checks]


def _with_known_practices(findings: Table, settings: QueueSettings) -> Table:
    members = pa.array([sorted(practice) for practice in settings.known_practices], pa.list_(pa.string()))
    of_groups = [check.name for check in settings.checks if check.of_groups]
    return Table(findings.arrow(EXPLAINED, [of_groups], practices=Table(pa.table({"providers": members}))))
