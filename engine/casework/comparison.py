"""What has changed in the queue since the dataset's previous version: new leads, worse ones, and those gone."""

from dataclasses import dataclass

import pandas as pd

from engine.casework.growth import WORSENS, findings_on, growth
from engine.casework.leads import Queue, QueueSettings, queue
from engine.core.cache import analysis
from engine.core.runner import Runner
from engine.core.table import Table
from engine.data import Dataset, previous_version
from engine.data.versions import version_of

GONE = """
select provider_id, name, specialty, rank, at_risk, headline from t anti join today using (provider_id)
where not set_aside order by rank"""


@dataclass(frozen=True)
class ComparisonSettings:
    queue: QueueSettings  # For both versions, so that only their files differ
    previous: str  # That version's hash. The same files may be come back to from another.

    @classmethod
    def of(cls, dataset: Dataset, settings: QueueSettings) -> "ComparisonSettings | None":
        """None where there is no previous version."""
        return cls(settings, version_of(dataset.previous_files)) if dataset.previous_files else None


@dataclass(frozen=True)
class Comparison:
    changed: Table | None  # provider_id, change (new or worse) and how. None where the versions cannot be compared.
    gone: Table | None  # As they stood in the previous queue


@analysis("Comparing with the previous version")
def comparison(dataset: Dataset, settings: ComparisonSettings, runner: Runner) -> Comparison:
    previous = previous_version(dataset, runner)
    if previous is None or not previous.has("provider_id"):
        return Comparison(None, None)
    return compared(queue(previous, settings.queue, runner), queue(dataset, settings.queue, runner))


def compared(before: Queue, today: Queue) -> Comparison:
    leads_before, leads_today = _standing_leads(before), _standing_leads(today)
    rows = [(provider_id, "new", "") for provider_id in sorted(leads_today - leads_before)]
    staying = sorted(leads_today & leads_before)
    findings_before, findings_today = findings_on(before, staying), findings_on(today, staying)
    for provider_id in staying:
        if how := growth(findings_before[provider_id], findings_today[provider_id], WORSENS):
            rows.append((provider_id, "worse", how))
    changed = pd.DataFrame(rows, columns=["provider_id", "change", "how"], dtype="str")
    return Comparison(Table(changed), Table(before.leads.arrow(GONE, today=today.leads)))


def _standing_leads(ranked: Queue) -> set[str]:
    return set(ranked.leads.query("select provider_id from t where not set_aside").provider_id)
