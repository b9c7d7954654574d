"""The queue: every check's findings, joined into one ranked row a provider."""

from dataclasses import dataclass

import pyarrow as pa

from engine.casework.practices import known_practices
from engine.checks import all_checks
from engine.checks.shared.check import Check
from engine.checks.shared.findings import PROVIDER, Evidence, combined
from engine.checks.shared.runs import Run, run
from engine.core.cache import analysis
from engine.core.runner import Runner
from engine.core.table import Table, total
from engine.data import Dataset, views

# Checks are not independent (a ring's visits also raise volume), so all but the strongest count half.
# No dollar counts twice. A line is at risk under one lead, however many findings mark it: under whoever was paid,
# if the line is held against them. A model's estimate may well describe those same lines, so it counts only where it
# is the larger. Dollars enter the rank by their order of magnitude, so that size breaks ties between like evidence
# but cannot stand in for it.
RANKED = f"""
with found as (
    select *, row_number() over (partition by id order by set_aside, strength desc, "check", key) as place
    from t where subject = '{PROVIDER}'
), held as (
    select id, line_id, provider_id, arg_max(dollars, abs(dollars)) as dollars
    from marks where subject = '{PROVIDER}' group by id, line_id, provider_id
), shared_out as (
    select id, dollars, sign(dollars) * greatest(abs(dollars) - coalesce(max(abs(dollars)) over earlier, 0), 0) as own
    from held window earlier as (
        partition by line_id order by id is distinct from provider_id, id
        rows between unbounded preceding and 1 preceding
    )
), marked as (
    select id, {total("dollars")} as involved, {total("own")} as at_risk from shared_out group by id
), estimated as (
    select id, max(dollars) as dollars from found anti join marks using (subject, id, "check")
    where not set_aside group by id
), by_check as (
    select id, "check", max(if(set_aside, 0, strength)) as own,
        row_number() over (partition by id order by min(found.place)) as place
    from found group by id, "check"
), weighed as (
    select id, round(1 - product(1 - if(place = 1, own, own / 2) order by place), 9) as strength,
        list("check" order by place) as checks
    from by_check group by id
), worded as (
    select id, min(name) as name, bool_and(set_aside) as set_aside,
        arg_min(if(set_aside, 'A known practice: ', '') || headline, place) as headline,
        string_agg(if(set_aside, 'A known practice: ', '') || sentence, ' ' order by place) as reasons
    from found group by id
), leads as (
    select id as provider_id, coalesce(providers.name, worded.name) as name, specialty, city, state, paid,
        strength, checks, headline, reasons, set_aside,
        round(greatest(marked.at_risk, estimated.dollars, 0), 2) as at_risk,
        round(greatest(marked.involved, estimated.dollars, 0), 2) as involved
    from weighed join worded using (id) left join marked using (id) left join estimated using (id)
        left join providers on providers.provider_id = id
)
select row_number() over (order by strength * log10(10 + involved) desc, at_risk desc, provider_id) as rank,
    row_number() over (order by at_risk desc, strength desc, provider_id) as dollar_rank, *
from leads order by rank"""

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

    @classmethod
    def current(cls, dataset: Dataset, seed: int = 0, *instead: Check) -> "QueueSettings":
        """With what people have recorded so far. A check given in `instead` runs as it is given."""
        given = {check.name: check for check in instead}
        checks = tuple(given.get(name) or check.current(dataset, seed) for name, check in all_checks().items())
        return cls(checks, seed, known_practices(dataset))

    def of(self, name: str) -> Check:
        return next(check for check in self.checks if check.name == name)


@dataclass(frozen=True)
class Queue:
    leads: Table  # In rank order. Statuses change by the minute, so `worklist` joins them when it reads.
    evidence: Evidence  # By subject, and then strongest first
    runs: tuple[Run, ...]  # One for every check, whether or not it could run
    settings: QueueSettings


@analysis("Ranking the leads")
def queue(dataset: Dataset, settings: QueueSettings, runner: Runner) -> Queue:
    dataset.require("A queue of leads", "provider_id")
    runs, parts = zip(*(run(dataset, check, runner) for check in settings.checks), strict=True)
    runner.report("Ranking the leads")
    found = combined(parts)
    findings = _with_known_practices(found.findings, settings)
    marks = Table(found.marks.arrow(STANDING_MARKS, findings=findings))
    evidence = Evidence(findings, marks, tuple(note for each in runs for note in each.notes))
    return Queue(ranked(evidence, views.providers(dataset)), evidence, runs, settings)


def current_queue(dataset: Dataset) -> Queue:
    return queue(dataset, QueueSettings.current(dataset))


def ranked(evidence: Evidence, providers: Table) -> Table:
    return Table(evidence.findings.arrow(RANKED, marks=evidence.marks, providers=providers))


def _with_known_practices(findings: Table, settings: QueueSettings) -> Table:
    members = pa.array([sorted(practice) for practice in settings.known_practices], pa.list_(pa.string()))
    of_groups = [check.name for check in settings.checks if check.of_groups]
    return Table(findings.arrow(EXPLAINED, [of_groups], practices=Table(pa.table({"providers": members}))))
