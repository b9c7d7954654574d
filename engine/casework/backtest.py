"""The queue's ranking of all providers, scored on known outcomes beside simpler rankings."""

from dataclasses import dataclass

import pandas as pd

from engine.analyses.outlier_checks import other_scores
from engine.analyses.outliers import can_score, outliers
from engine.casework.leads import Queue, QueueSettings, queue
from engine.checks.outlier import UnlikePeers
from engine.core.cache import analysis
from engine.core.runner import Runner
from engine.core.table import Table
from engine.core.words import count, number, plural
from engine.data import Dataset, views
from engine.outliers.backtest import Performance, performance

QUEUE, PEERS_ALONE, TOTAL_PAID, CHANCE = "ClaimScope's queue", "Peer comparison alone", "Total paid", "Chance"


@dataclass(frozen=True)
class Backtest:
    providers: int
    positives: int
    absent: int  # Listed ids that are no provider of this dataset
    methods: dict[str, Performance]  # The queue first

    @property
    def sentence(self) -> str:
        ours = self.methods[QUEUE]
        lift = ours.lift[5]
        return (
            f"The top 5% of the queue holds {count(ours.found[5])} of the {plural(self.positives, 'known case')}: "
            f"{number(lift.value, 2)} times what chance would (95% interval {lift.low:.1f} to {lift.high:.1f})."
        )


@analysis("Ranking every provider")
def rankings(dataset: Dataset, settings: QueueSettings, runner: Runner) -> Table:
    """provider_id, then each method's score. A higher score ranks first."""
    ranked = queue(dataset, settings, runner)
    scores = views.providers(dataset).query("select provider_id, coalesce(paid, 0) as paid from t")
    scores = scores.set_index("provider_id").rename(columns={"paid": TOTAL_PAID})
    peer_check = settings.of(UnlikePeers.name)
    assert isinstance(peer_check, UnlikePeers)
    peer_rank = pd.Series(1, scores.index)
    if can_score(dataset):
        peer_rank = _ranks(outliers(dataset, peer_check.model, runner).providers).reindex(scores.index)
        scores = scores.join(other_scores(dataset, settings.seed, runner).frame().set_index("provider_id"))
    ours = pd.DataFrame({QUEUE: -_whole_queue(ranked, peer_rank), PEERS_ALONE: -peer_rank})
    return Table(ours.join(scores).assign(**{CHANCE: 0.0}).reset_index())


def backtest(scores: Table, known: pd.DataFrame) -> Backtest:
    """`scores` is what `rankings` gives, and `known` has a column provider_id."""
    by_method = scores.frame().set_index("provider_id")
    positive = by_method.index.isin(known["provider_id"])
    methods = {name: performance(by_method[name].to_numpy(float), positive) for name in by_method}
    return Backtest(len(positive), int(positive.sum()), known["provider_id"].nunique() - int(positive.sum()), methods)


def _whole_queue(ranked: Queue, peer_rank: pd.Series) -> pd.Series:
    """The leads in their order, then everyone else by how unlike their peers they are."""
    return _ranks(ranked.leads).reindex(peer_rank.index).fillna(len(ranked.leads) + peer_rank)


def _ranks(table: Table) -> pd.Series:
    return table.query("select provider_id, rank from t").set_index("provider_id")["rank"].rank()
