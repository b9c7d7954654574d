"""Rows of the queue in the words that people read, for the page and the workbook alike."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from engine.casework.decisions import STATUSES
from engine.checks import all_checks
from engine.checks.shared.findings import grade
from engine.core.words import dollars, listing, plural

CHANGES = {"reopened": "Reopened", "new": "New lead", "worse": "Worse"}
HEADERS = {
    "rank": "Rank",
    "name": "Provider",
    "evidence": "Evidence",
    "at_risk": "At risk",
    "checks": "Reason",
    "status": "Status",
    "change": "Change",
    "headline": "Why",
    "specialty": "Specialty",
    "place": "Place",
    "owner": "Owner",
    "paid": "Paid in all",
    "provider_id": "Provider id",
    "reasons": "In full",
}


def readable(rows: pd.DataFrame) -> pd.DataFrame:
    """Rows of the queue under the headers, and in the words, that people read."""
    worded = rows.assign(
        name=rows["name"].astype("str").fillna(rows.provider_id),
        evidence=[grade(row.strength) if len(row.checks) else "None" for row in rows.itertuples()],
        headline=[_why(row) for row in rows.itertuples()],
        checks=[labels(checks) for checks in rows.checks],
        status=rows.status.astype("str").str.capitalize(),
        change=rows.change.map(CHANGES),
    )
    return worded[list(HEADERS)].rename(columns=HEADERS)


def with_ring_words(entries: pd.DataFrame) -> pd.DataFrame:
    """One name, status and list of checks for each entry, from the lists of its members'."""
    return entries.assign(
        name=[_entry_name(*entry) for entry in zip(entries.names, entries.members, strict=True)],
        status=[_entry_status(statuses) for statuses in entries.statuses],
        checks=[_entry_checks(*entry) for entry in zip(entries.headline_check, entries.checks, strict=True)],
    )


def labels(checks: Sequence[str]) -> str:
    return ", ".join(all_checks()[name].label for name in checks)


def _why(row: Any) -> str:
    """What has grown, the strongest finding in short, the names of the other checks, and where its dollars went."""
    sentences = [row.how, row.headline]
    if others := listing(all_checks()[name].label.lower() for name in row.checks[1:]):
        sentences.append(f"Also: {others}.")
    if (elsewhere := row.involved - row.at_risk) >= 1:
        sentences.append(f"{dollars(elsewhere)} is counted under others.")
    return " ".join(filter(None, sentences))


def _entry_name(names: Sequence[str], members: int) -> str:
    """Filters may leave only some of a ring's members."""
    if len(names) == 1:
        return names[0]
    ring = f"Ring of {members}" if len(names) == members else f"{len(names)} of a ring of {members}"
    return f"{ring}: {names[0]} and {plural(len(names) - 1, 'other')}"


def _entry_status(statuses: Sequence[str]) -> str:
    counts = Counter(statuses)
    if len(counts) == 1:
        return statuses[0]
    return ", ".join(f"{counts[status]} {status}" for status in STATUSES if status in counts)


def _entry_checks(headline_check: str, checks: Sequence[str]) -> list[str]:
    return sorted(dict.fromkeys(checks), key=lambda name: name != headline_check)
