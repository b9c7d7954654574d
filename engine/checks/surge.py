"""A sudden flood of payments, to an old provider or a new one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from engine.checks.shared.check import threshold
from engine.checks.shared.findings import Evidence, Finding
from engine.checks.shared.monthly import YEAR, blocks, by_month, months_covered, window
from engine.checks.shared.scan import Scan, deviance, months_in_words, over_paid_lines
from engine.checks.shared.services import month_start
from engine.core.words import about_dollars, dollars, number
from engine.data import Dataset
from engine.figures.schemes import parts, with_level

WIDTHS = (2, 3)
FEWEST_ESTABLISHED = 3  # For a group to have a trend of its own
SEASONAL = 1.5  # Times the usual payments. Less, in the same months of another year, is chance and not a season.
OWN_HISTORY, NEWCOMERS_HISTORY = 3, 6  # Months of billing before a provider's own past is its only baseline
NEWCOMERS_QUANTILE, STRANGERS_QUANTILE = 0.75, 0.9  # The second is for one with no peers, set against all providers.

# Dollars come in lumps, a patient at a time. For a sum of such lumps, the variance is the mean times Σx² / Σx.
LUMPS = """
select provider_id, sum(paid * paid / patients) / sum(paid) as lump from (
    select provider_id, sum(paid) as paid, greatest(max(coalesce(beneficiaries, 1)), 1) as patients
    from paid_lines join episodes using (provider_id) where month between first and last and kind <> 'vaccine'
    group by provider_id, coalesce(beneficiary_id, line_id::varchar), if(beneficiary_id is null, 0, month)
) group by provider_id"""


@dataclass(frozen=True)
class Norms:
    """What a group's established providers show."""

    busy_peer: float  # Paid in a usual month
    trends: list[np.ndarray]  # For each of WIDTHS

    @classmethod
    def of(cls, monthly: np.ndarray, quantile: float) -> "Norms":
        usual_months = monthly.sum(axis=1) / np.maximum((monthly > 0).sum(axis=1), 1)
        busy_peer = np.quantile(usual_months, quantile) if len(monthly) else np.inf
        _, before = _past(monthly)
        return cls(busy_peer, [_trend(window(monthly, 0, width) / width, before) for width in WIDTHS])


@dataclass(frozen=True)
class Surge(Scan):
    name = "surge"
    label = "Sudden surge"
    strengths = (0.45, 0.95)
    fewest_months = 3
    in_question = "kind <> 'vaccine'"
    figures = ("paid", "expected", "newcomer")
    method = (
        "Payments in two or three months are set against the provider's usual month in the previous twelve, raised by "
        "any rise among its peers and by its own season in other years. A newcomer is set against a busy peer, at the "
        "75th percentile. Vaccines are left out, and whoever bills in the file's first month is no newcomer."
    )
    innocent = (
        "A merger, a new contract or site, an established practice under a new id, a costly new treatment, or "
        "earlier claims that are missing from this file."
    )

    # Practices do double or treble.
    times_usual: float = threshold(5.0, "Times the usual payments", least=1)
    # Every window of every provider is tried, and a few costly patients are not a surge.
    least_z: float = threshold(5.0, "Standard errors above the usual")
    # A very small practice can grow fivefold by chance.
    least_dollars: int = threshold(15_000, "Least paid in those months, in dollars")

    def episodes(self, dataset: Dataset, span: range) -> pd.DataFrame:
        (paid,) = by_month(dataset, span, ["paid"], self.in_question)
        found = [
            episode
            for members, norms in _peers(paid)
            for rows in blocks(len(members))
            for episode in self._surges(paid.iloc[members[rows]], norms)
        ]
        if not found:
            return pd.DataFrame()
        episodes = pd.DataFrame(found)
        episodes = episodes.merge(over_paid_lines(dataset, LUMPS, episodes[["provider_id", "first", "last"]]).frame())
        dispersion = np.maximum(episodes.lump, episodes.past_dispersion)
        episodes["z"] = np.sqrt(deviance(episodes.paid, episodes.expected) / dispersion).round(6)
        episodes = episodes[episodes.z >= self.least_z]
        return episodes.assign(
            key="",
            part=1 - episodes.expected / episodes.paid,
            detail="In a surge of payments",
            headline=[f"{_claim(each)}." for each in episodes.itertuples()],
            sentence=[f"{_claim(each)}, which is {about_dollars(each.expected)}." for each in episodes.itertuples()],
        )

    def _surges(self, paid: pd.DataFrame, norms: Norms) -> list[dict[str, Any]]:
        """Each provider's most striking window, and the high months that adjoin it."""
        monthly, providers = paid.to_numpy(), paid.index.to_frame(index=False)
        history, own = _past(monthly)
        too_new = history < np.where(providers.established, OWN_HISTORY, NEWCOMERS_HISTORY)[:, None]
        baseline = np.where(too_new, np.maximum(own, norms.busy_peer), own)

        scores, levels = [], []
        for width, trend in zip(WIDTHS, norms.trends, strict=True):
            observed = window(monthly, 0, width)
            usual, season = baseline * width * trend, _season(monthly, width)
            expected = np.where(season >= SEASONAL * usual, season, usual)
            passes = (observed >= self.times_usual * expected) & (observed >= self.least_dollars) & (expected > 0)
            passes[:, 0] = passes[:, monthly.shape[1] - width + 1 :] = False
            scores.append(np.where(passes, deviance(observed, expected), 0))
            levels.append(expected / width)

        found = []
        for row in np.flatnonzero(np.max(scores, axis=(0, 2)) > 0):
            choice, start = divmod(int(np.argmax([score[row] for score in scores])), monthly.shape[1])
            level = levels[choice][row, start]
            first, last = _high_months(monthly[row], start, WIDTHS[choice], level * self.times_usual / 2)
            before = monthly[row, max(first - YEAR, 0) : first]
            before = before[before > 0]
            found.append(
                {
                    "provider_id": providers.provider_id[row],
                    "first": paid.columns[first],
                    "last": paid.columns[last],
                    "paid": monthly[row, first : last + 1].sum(),
                    "expected": level * (last - first + 1),
                    "newcomer": too_new[row, start] and own[row, start] < norms.busy_peer,
                    "past_dispersion": before.var() / before.mean() if len(before) else 0,
                }
            )
        return found

    def picture(self, dataset: Dataset, finding: Finding, evidence: Evidence) -> go.Figure:
        first, last, paid, expected = (finding.figures[name] for name in ("first", "last", "paid", "expected"))
        where = f"{self.in_question} and provider_id = ?"
        own = by_month(dataset, months_covered(dataset), ["paid"], where, [finding.id])[0].iloc[0]
        during = (own.index >= first) & (own.index <= last)
        bars = pd.DataFrame({"label": own.index.map(month_start), "marked": own * during, "rest": own * ~during})
        figure = parts(
            bars, f"{dollars(paid)} {months_in_words(first, last)}", "Paid a month", ("The surge", "Other months")
        )
        whose = "A busy peer's month" if finding.figures["newcomer"] else "Its expected month"
        return with_level(figure, expected / (last - first + 1), whose)


def _peers(paid: pd.DataFrame) -> Iterator[tuple[np.ndarray, Norms]]:
    """The positions of each group's providers, and their norms. Those with too few peers are set against everyone."""
    monthly, established = paid.to_numpy(), paid.index.get_level_values("established").to_numpy(bool)
    strangers = []
    for members in paid.groupby("peer_group").indices.values():
        if len(peers := members[established[members]]) >= FEWEST_ESTABLISHED:
            yield members, Norms.of(monthly[peers], NEWCOMERS_QUANTILE)
        else:
            strangers.append(members)
    if strangers:
        yield np.concatenate(strangers), Norms.of(monthly[established], STRANGERS_QUANTILE)


def _past(monthly: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In how many of the previous twelve months a provider billed, and what it was paid in such a month."""
    history = window(monthly > 0, -YEAR, 0)
    return history, window(monthly, -YEAR, 0) / np.maximum(history, 1)


def _trend(now: np.ndarray, before: np.ndarray) -> np.ndarray:
    """For each month, how many times its usual payments the median peer got. A fall counts as none."""
    trend = np.ones(now.shape[1])
    for month, (paid, usual) in enumerate(zip(now.T, before.T, strict=True)):
        if (comparable := (paid > 0) & (usual > 0)).any():
            trend[month] = np.median(paid[comparable] / np.maximum(usual[comparable], 0.01))
    return np.maximum(trend, 1)


def _season(monthly: np.ndarray, width: int) -> np.ndarray:
    """The same months a year before, or a year after where payments fell back in between."""
    last_year, between, next_year = (window(monthly, start, start + width) for start in (-YEAR, YEAR // 2, YEAR))
    return np.maximum(last_year, np.where(between < next_year / 2, next_year, 0))


def _high_months(monthly: np.ndarray, start: int, width: int, high: float) -> tuple[int, int]:
    """The window without its ordinary ends, and with the high months on either side."""
    inside = start + np.flatnonzero(monthly[start : start + width] >= high)
    first, last = int(inside[0]), int(inside[-1])
    while first > 1 and monthly[first - 1] >= high:
        first -= 1
    while last + 1 < len(monthly) and monthly[last + 1] >= high:
        last += 1
    return first, last


def _claim(episode: Any) -> str:
    paid = f"{dollars(episode.paid)} {months_in_words(episode.first, episode.last)}"
    times = number(episode.paid / episode.expected, 2)
    if episode.newcomer:
        return f"With little or no billing before, was paid {paid}: {times} times what a busy peer gets in that time"
    return f"Was paid {paid}: {times} times what its earlier months suggest"
