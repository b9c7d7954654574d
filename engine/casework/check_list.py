"""Every check in one list: whether it ran, what it found, and how its leads have fared in this office."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import pandas as pd

from engine.casework import decisions, practices
from engine.casework.leads import Queue, QueueSettings
from engine.casework.office import DEFAULT_FLOOR
from engine.checks import all_checks
from engine.checks.shared.check import Check
from engine.checks.shared.runs import runs_table, threshold_in_words
from engine.core.words import dollars, listing
from engine.data import Dataset
from engine.workspace import Workspace


def check_list(dataset: Dataset, queue: Queue) -> pd.DataFrame:
    """`runs_table`, with each check's leads in this dataset, and its record in all of the office's."""
    leads = Counter(queue.leads.query("select unnest(checks) as name from t where not set_aside")["name"])
    record = track_record(dataset.workspace)
    rows = runs_table(queue.runs)
    added = {
        "Leads": pd.array([None if run.obstacle else leads[run.check.name] for run in queue.runs], "Int64"),
        "Escalated": [record[run.check.name]["escalated"] for run in queue.runs],
        "Dismissed": [record[run.check.name]["dismissed"] for run in queue.runs],
        "Thresholds": [_whose_thresholds(run.check) for run in queue.runs],
    }
    return rows.loc[:, :"Findings"].assign(**added).join(rows.loc[:, "Not looked at":])


def track_record(workspace: Workspace) -> dict[str, Counter[str]]:
    """By check, how many providers have each status, among those who had a finding of it when last decided on.

    A provider counts once in each dataset. A member of a known practice counts as a dismissed ring lead.
    """
    outcomes = dict.fromkeys(_known_practice_leads(workspace), "dismissed")
    last_decisions = {(each.dataset, each.key): each.body for each in workspace.records.history(decisions.DECISION)}
    for (dataset, provider_id), body in last_decisions.items():
        decision = decisions.read(body)
        for finding in decision.evidence.findings if decision.evidence else ():
            if not finding.set_aside:
                outcomes.setdefault((dataset, provider_id, finding.check), decision.status)
    record: dict[str, Counter[str]] = defaultdict(Counter)
    for (_, _, check), status in outcomes.items():
        record[check][status] += 1
    return record


def office_notes(settings: QueueSettings) -> list[str]:
    """Each way in which this queue's settings differ from the defaults, in a sentence."""
    notes = [
        f"{check.label}. {threshold_in_words(threshold)}"
        for check in settings.checks
        for threshold in check.thresholds()
        if threshold.value != threshold.default and check.name not in settings.switched_off
    ]
    if settings.switched_off:
        notes.append(f"Switched off by this office: {listing(settings.of(n).label for n in settings.switched_off)}.")
    if settings.floor != DEFAULT_FLOOR:
        notes.append(f"This office's floor is {dollars(settings.floor)}, in place of {dollars(DEFAULT_FLOOR)}.")
    return notes


def _whose_thresholds(check: Check) -> str:
    if not (thresholds := check.thresholds()):
        return "None"
    changed = sum(each.value != each.default for each in thresholds)
    return f"{changed} of {len(thresholds)} set by this office" if changed else f"{len(thresholds)}, at the default"


def _known_practice_leads(workspace: Workspace) -> Iterator[tuple[str | None, str, str]]:
    """Each as its dataset, its provider and its check."""
    last_words = {(each.dataset, each.key): each.body for each in workspace.records.history(practices.KNOWN_PRACTICE)}
    of_groups = [name for name, check in all_checks().items() if check.of_groups]
    for (dataset, _), body in last_words.items():
        if (practice := practices.read(body)).known:
            yield from ((dataset, member, check) for member in practice.providers for check in of_groups)
