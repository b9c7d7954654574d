"""Whether there is more against a provider than there was: a new kind of finding, or more money in an old one."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import pandas as pd

from engine.casework.leads import Queue
from engine.checks import all_checks
from engine.checks.shared.findings import PROVIDER
from engine.core.words import dollars

FAINT = 0.2  # A finding weaker than this, and with no dollars, comes and goes from fit to fit. It is no news.


@dataclass(frozen=True)
class Cited:
    """As much of a finding as is kept with a decision."""

    check: str
    strength: float
    dollars: float
    sentence: str
    set_aside: bool = False


@dataclass(frozen=True)
class Rise:
    """How far a check's dollars must rise to count: by this share of what they were, and by this many."""

    share: float
    dollars: float

    def is_met(self, before: float, now: float) -> bool:
        if before <= 0:
            return now > 0
        return now - before >= max(self.share * before, self.dollars)


WORSENS = Rise(share=0.2, dollars=100)
REOPENS = Rise(share=0.5, dollars=500)


def findings_on(queue: Queue, provider_ids: Collection[str]) -> dict[str, tuple[Cited, ...]]:
    """Each of these providers' findings, strongest first."""
    if not provider_ids:
        return {}
    rows = queue.evidence.findings.remembered(
        """
        select id, "check", strength, coalesce(dollars, 0), sentence, set_aside from t semi join wanted using (id)
        where subject = ? order by set_aside, strength desc, "check", key""",
        [PROVIDER],
        wanted=pd.DataFrame({"id": list(provider_ids)}, dtype="str"),
    )
    found: dict[str, tuple[Cited, ...]] = dict.fromkeys(provider_ids, ())
    for provider_id, *fields in rows.itertuples(index=False):
        found[provider_id] += (Cited(*fields),)
    return found


def growth(before: Iterable[Cited], now: Iterable[Cited], rise: Rise) -> str:
    """What has grown, in a sentence for each check. Empty where nothing has.

    Checks are compared one by one, so that a large estimate that was explained cannot hide another check's dollars.
    """
    earlier = _dollars_by_check(before)
    sentences = []
    for check, amount in _dollars_by_check(now).items():
        label = all_checks()[check].label
        if check not in earlier:
            sentences.append(f"{label}: a new finding, of {dollars(amount)}." if amount else f"{label}: a new finding.")
        elif rise.is_met(earlier[check], amount):
            sentences.append(f"{label}: up from {dollars(earlier[check])} to {dollars(amount)}.")
    return " ".join(sentences)


def _dollars_by_check(findings: Iterable[Cited]) -> dict[str, float]:
    amounts: dict[str, float] = defaultdict(float)
    for finding in findings:
        if not finding.set_aside and (finding.dollars or finding.strength >= FAINT):
            amounts[finding.check] += finding.dollars
    return amounts
