"""A rate: events over trials, counted in patients or in days, and set against peers."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from engine.checks.shared.beta_binomial import BetaBinomial
from engine.checks.shared.check import Check, threshold
from engine.checks.shared.findings import Evidence, Finding, evidence_of
from engine.checks.shared.peer_groups import FEWEST_PEERS, peer_groups, peers_in_words
from engine.checks.shared.services import NOT_A_DAYS_SERVICE, over_services
from engine.core.cache import analysis
from engine.core.runner import Runner
from engine.core.table import Table, total
from engine.core.words import percent, plural
from engine.data import Dataset
from engine.figures.schemes import among_peers

FEWEST_TRIALS = 5  # For a provider to count as a peer
LEAST_SPREAD = 5  # One patient's long treatment is no pattern.
MOST_IN_A_SENTENCE = 3
# Too few peers cannot show how much honest providers differ, so they are taken to differ a good deal.
FEW_PEERS_CONCENTRATION, BORROWED_CONCENTRATION = 12.0, 30.0
FIGURES = ["events", "trials", "share", "centre", "peers", "surprise"]

COUNTS = """
select provider_id, measure, peer_group, specialty, trials, least(coalesce(events, 0), trials) as events,
    coalesce(spread, 0) as spread
from trials join peer_groups using (provider_id) left join (
    select provider_id, measure, {events} as events, {spread} as spread from t group by all
) using (provider_id, measure) where trials > 0 order by measure, provider_id"""
LINES = """
select provider_id, measure, line_id, paid, ({check.at_stake}) * (1 - centre / share) as dollars,
    {check.detail} as detail
from (from services where provider_id in (select provider_id from unusual))
    join (from events join unusual using (provider_id, measure)) using (provider_id, {check.occasion})
where {check.in_question}"""
ONCE = """
select provider_id as id, line_id, provider_id, paid, max(dollars) as dollars, min(detail) as detail
from t semi join unusual using (provider_id, measure) group by all"""
PAID = f"select provider_id, measure, {total('paid')} as paid from (select distinct * from t) group by all"
PAID_ENOUGH = f"select id from t group by id having {total('paid')} >= ?"


@dataclass(frozen=True)
class Rate(Check):
    """A check may have several measures, such as one for each test. A provider gets one finding for them all."""

    needs: ClassVar[tuple[str, ...]] = ("beneficiary_id", "service_date", "paid", "code")
    strengths = (0.45, 0.92)
    occasion: ClassVar[str] = "beneficiary_id, service_date"  # With the provider, what ties an event to its lines
    counts_patients: ClassVar[bool] = False  # Otherwise it counts occasions.
    within_specialty: ClassVar[bool] = False  # Other specialties say nothing of what is usual in this one.
    axis: ClassVar[str]  # What the share is of
    spread: ClassVar[str] = "count(distinct beneficiary_id)"  # SQL over a provider's events
    # SQL over a line of `services` and its event's columns
    in_question: ClassVar[str] = "true"
    at_stake: ClassVar[str] = "paid"
    detail: ClassVar[str]

    least_share: float = threshold(0.5, "Smallest share", most=1)
    # In a large practice a trifling difference is beyond chance.
    times_peers: float = threshold(2.0, "Times the peers' share", least=1)
    # A file has thousands of providers, and each meets several checks.
    surprise: float = threshold(4.0, "Rarity among peers, in powers of ten (4 is one in 10,000)")
    # Fewer, or less, is a matter for a letter and not for an investigation.
    least_events: int = threshold(10, "Fewest occasions", least=1)
    least_dollars: int = threshold(1000, "Least paid for them, in dollars")

    @abstractmethod
    def events(self, dataset: Dataset) -> Table:
        """The numerator: provider_id, measure and the columns of `occasion`, and any columns for `detail`."""

    @abstractmethod
    def trials(self, dataset: Dataset, events: Table) -> Table:
        """The denominator: provider_id, measure and trials."""

    @abstractmethod
    def claim(self, rate: Any) -> str:
        """What a provider did, with no full stop, from its `measure`, `events`, `trials` and `share`."""

    def reported(self, unusual: pd.DataFrame) -> pd.DataFrame:
        """Which to report of the rates that pass, given most surprising first with what was `paid` for their events."""
        return unusual

    def blind_spots(self, dataset: Dataset) -> dict[str, str]:
        return NOT_A_DAYS_SERVICE

    def find(self, dataset: Dataset, runner: Runner) -> Evidence:
        tally = tallied(dataset, self, runner)
        found = [self._finding(str(id_), rates) for id_, rates in tally.unusual.groupby("provider_id")]
        lines = Table(tally.lines.arrow(ONCE, unusual=tally.unusual))
        lonely = f"{self.label}: {plural(tally.without_peers, 'provider')} with a high share had no peers to go by."
        return evidence_of(self.name, pd.DataFrame(found), lines, FIGURES, [lonely] if tally.without_peers else [])

    def picture(self, dataset: Dataset, finding: Finding, evidence: Evidence) -> go.Figure | None:
        tally = tallied(dataset, self)
        rate = tally.unusual[tally.unusual.provider_id == finding.id].iloc[0]
        others = tally.counts.query(
            """select events / trials as share from t
            where measure = ? and provider_id <> ? and trials >= ? and (? or peer_group = ?)""",
            [rate.measure, finding.id, FEWEST_TRIALS, bool(rate.pooled), rate.peer_group],
        )
        return among_peers(rate.share, others.share, rate.centre, self.claim(rate), self.axis)

    def _finding(self, provider_id: str, rates: pd.DataFrame) -> dict[str, Any]:
        first: Any = next(rates.itertuples())
        sentences = [
            f"{self.claim(rate)}, against {percent(rate.centre)} among {plural(rate.peers, 'other')} "
            f"{'who bill such services' if rate.pooled else peers_in_words(rate.specialty)}."
            for rate in rates.head(MOST_IN_A_SENTENCE).itertuples()
        ]
        if len(rates) > MOST_IN_A_SENTENCE:
            sentences.append(f"The like holds for {len(rates) - MOST_IN_A_SENTENCE} more.")
        return {
            "id": provider_id,
            "strength": float(self.strength(first.surprise)),
            "headline": f"{self.claim(first)}; peers, {percent(first.centre)}.",
            "sentence": " ".join(sentences),
            **{name: getattr(first, name) for name in FIGURES},
        }


@dataclass(frozen=True)
class Tally:
    counts: Table  # Every provider's events and trials, by measure
    unusual: pd.DataFrame  # The rates that are reported, each provider's most surprising first
    lines: Table  # Their lines, by measure
    without_peers: int


@analysis("Comparing with peers")
def tallied(dataset: Dataset, check: Rate, runner: Runner) -> Tally:
    events = check.events(dataset)
    counts = _counts(dataset, check, events)
    high = counts[
        (counts.share >= check.least_share)
        & (counts.events >= check.least_events)
        & (counts.spread >= min(LEAST_SPREAD, check.least_events))
    ]
    types = {"centre": "float", "peers": "int", "pooled": "bool", "null": "object"}
    compared = pd.DataFrame(_comparisons(high, counts, check.within_specialty), columns=["row", *types])
    judged = high.join(compared.set_index("row").astype(types), how="inner")
    reported, lines = _priced(dataset, check, events, _unusual(check, judged))
    without_peers = high.drop(judged.index).provider_id.nunique()
    return Tally(Table(counts), reported, lines, without_peers)


def _counts(dataset: Dataset, check: Rate, events: Table) -> pd.DataFrame:
    counted = "count(distinct beneficiary_id)" if check.counts_patients else "count(*)"
    sql = COUNTS.format(events=counted, spread=check.spread)
    counts = events.query(sql, trials=check.trials(dataset, events), peer_groups=peer_groups(dataset))
    return counts.assign(share=counts.events / counts.trials)


def _unusual(check: Rate, judged: pd.DataFrame) -> pd.DataFrame:
    """The rates that are both far above their peers' and beyond chance, with their `surprise`."""
    # Nobody can have twice a share of 55%. There it is the exceptions that must be rare: a quarter of the peers'.
    far_above = np.minimum(check.times_peers * judged.centre, 1 - (1 - judged.centre) / check.times_peers**2)
    above = judged[judged.share >= far_above]
    surprises = map(BetaBinomial.surprise, above.null, above.events, above.trials)
    above = above.drop(columns="null").assign(surprise=np.fromiter(surprises, float))
    return above[above.surprise >= check.surprise].astype({"provider_id": "str", "measure": "str"})


def _priced(dataset: Dataset, check: Rate, events: Table, unusual: pd.DataFrame) -> tuple[pd.DataFrame, Table]:
    """The rates with dollars enough to report, and the lines of all that are unusual."""
    rates = unusual[["provider_id", "measure", "centre", "share"]]
    lines = over_services(dataset, LINES.format(check=check), events=events, unusual=rates)
    priced = unusual.merge(lines.query(PAID).astype({"provider_id": "str", "measure": "str"}))
    reported = check.reported(priced.sort_values(["provider_id", "surprise", "measure"], ascending=[True, False, True]))
    at_stake = Table(lines.arrow(ONCE, unusual=reported)).query(PAID_ENOUGH, [check.least_dollars])
    return reported[reported.provider_id.isin(at_stake.id)].reset_index(drop=True), lines


def _comparisons(high: pd.DataFrame, counts: pd.DataFrame, within_specialty: bool) -> Iterator[tuple]:
    """For each high rate that has peers: its row, the peers' centre and number, whether they are of all specialties,
    and the null model."""
    by_measure = counts[counts.trials >= FEWEST_TRIALS].groupby("measure")
    for measure, rates in high[high.trials >= FEWEST_TRIALS].groupby("measure"):
        everyone = by_measure.get_group(measure)
        by_group = everyone.groupby("peer_group")
        must_borrow = (rates.peer_group.map(by_group.size()) < FEWEST_PEERS).any() and not within_specialty
        pool = _fitted(everyone) if must_borrow else None
        for peer_group, members in rates.groupby("peer_group"):
            group = by_group.get_group(peer_group)
            fitted = _fitted(group)
            for row in members.index:
                null, peers = fitted, group
                if fitted is None and within_specialty:
                    null = _guessed(group.share.drop(row), fewest=2)
                elif fitted is None:
                    null, peers = _borrowed(row, group, everyone, pool)
                if null:
                    yield row, null.centre, len(peers) - 1, len(peers) > len(group), null


def _fitted(peers: pd.DataFrame) -> BetaBinomial | None:
    if len(peers) < FEWEST_PEERS:
        return None
    return BetaBinomial.fit(peers.events.to_numpy(), peers.trials.to_numpy())


def _guessed(shares: pd.Series, fewest: int = 1) -> BetaBinomial | None:
    if len(shares) < fewest:
        return None
    return BetaBinomial(float(np.quantile(shares, 0.5, method="lower")), FEW_PEERS_CONCENTRATION)


def _borrowed(
    row: object, group: pd.DataFrame, everyone: pd.DataFrame, pool: BetaBinomial | None
) -> tuple[BetaBinomial | None, pd.DataFrame]:
    """For a small specialty: every provider who bills such services, unless its own few have the higher share."""
    own = _guessed(group.share.drop(row))
    wide = pool or _guessed(everyone.share.drop(row))
    if wide is None or (own and own.centre > wide.centre):
        return own, group
    return BetaBinomial(wide.centre, min(wide.concentration, BORROWED_CONCENTRATION)), everyone
