"""The queue: every source's evidence, joined into one ranked row a provider."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from engine.analyses.outliers import default_settings
from engine.casework import decisions, model_evidence, tour
from engine.casework.checks import checks
from engine.casework.evidence import Evidence, combined
from engine.casework.exclusion_list import list_in_use
from engine.casework.exclusions import ExclusionSettings, exclusions
from engine.core.cache import analysis
from engine.core.runner import Runner
from engine.core.table import Table, total
from engine.data import Dataset, views
from engine.errors import InputError
from engine.outliers.result import OutlierSettings

# Sources are not independent (a ring's visits also raise volume), so all but the strongest count half.
# No dollar counts twice: a line counts once however many findings mark it, and a model's estimate, which may
# well describe those same lines, counts only where it is the larger. Dollars enter the rank by their order of
# magnitude, so that size breaks ties between like evidence but cannot stand in for it.
RANKED = f"""
with marked as (
    select provider_id, {total("paid")} as dollars
    from (select distinct provider_id, line_id, paid from marks) group by provider_id
), by_kind as (
    select provider_id, kind, max(if(set_aside, 0, strength)) as own,
        row_number() over (partition by provider_id order by own desc, kind) as place
    from t group by provider_id, kind
), weighed as (
    select provider_id, round(1 - product(1 - if(place = 1, own, own / 2) order by place), 9) as strength,
        list(kind order by place) as kinds
    from by_kind group by provider_id
), worded as (
    select provider_id, max(if(set_aside, 0, dollars)) as dollars, bool_and(set_aside) as set_aside,
        string_agg(if(set_aside, 'A known practice: ', '') || sentence, ' ' order by set_aside, strength desc, sentence)
            as reasons
    from t group by provider_id
), leads as (
    select provider_id, name, specialty, city, state, paid, strength, kinds, reasons, set_aside,
        round(greatest(marked.dollars, worded.dollars, 0), 2) as at_risk
    from weighed join worded using (provider_id) left join marked using (provider_id)
        join providers using (provider_id)
)
select row_number() over (order by strength * log10(10 + at_risk) desc, provider_id) as rank,
    row_number() over (order by at_risk desc, strength desc, provider_id) as dollar_rank, *
from leads order by rank"""


@dataclass(frozen=True)
class QueueSettings:
    outliers: OutlierSettings  # Its seed serves every model.
    exclusions: ExclusionSettings | None = None
    known_practices: tuple[frozenset[str], ...] = ()

    @property
    def seed(self) -> int:
        return self.outliers.seed

    @classmethod
    def current(cls, dataset: Dataset, seed: int = 0, exclusion_list: str | None = None) -> "QueueSettings":
        """With what people have recorded so far. `exclusion_list` names a stored list other than the one in use."""
        workspace = dataset.workspace
        if tour.has_tour(dataset):
            tour.load_exclusions(workspace)
        digest = exclusion_list or list_in_use(workspace)
        matching = ExclusionSettings.ruled_in(workspace, digest) if digest else None
        return cls(replace(default_settings(dataset), seed=seed), matching, decisions.known_practices(workspace))


@dataclass(frozen=True)
class Queue:
    leads: Table  # In rank order. Statuses change by the minute, so `worklist` joins them when it reads.
    evidence: Evidence  # In provider order.
    settings: QueueSettings


@analysis("Ranking the leads")
def queue(dataset: Dataset, settings: QueueSettings, runner: Runner) -> Queue:
    dataset.require("A queue of leads", "provider_id")
    seed, known = settings.seed, settings.known_practices
    parts = [
        checks(dataset, None, runner),
        _attempt("Peers", lambda: model_evidence.outlier_evidence(dataset, settings.outliers, runner)),
        _attempt("Rings", lambda: model_evidence.ring_evidence(dataset, seed, known, runner)),
        _attempt("Memberships", lambda: model_evidence.membership_evidence(dataset, seed, runner)),
        exclusions(dataset, settings.exclusions, runner).evidence
        if settings.exclusions
        else Evidence(notes=("No exclusion list is loaded.",)),
    ]
    runner.report("Ranking the leads")
    evidence = combined(parts)
    findings = evidence.findings.arrow("from t order by provider_id, set_aside, strength desc, sentence")
    marks = evidence.marks.arrow("from t order by provider_id, line_id, kind, detail")
    return Queue(
        ranked(evidence, views.providers(dataset)), Evidence(Table(findings), Table(marks), evidence.notes), settings
    )


def ranked(evidence: Evidence, providers: Table) -> Table:
    return Table(evidence.findings.arrow(RANKED, marks=evidence.marks, providers=providers))


def _attempt(source: str, gather: Callable[[], Evidence]) -> Evidence:
    """A file too small or too odd for one model still gets the others' leads, and is told why."""
    try:
        return gather()
    except InputError as error:
        return Evidence(notes=(f"{source}: not looked at. {error}",))
