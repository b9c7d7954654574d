"""How well providers are ranked and flagged: on simulated billing, on real billing, and with schemes planted in it."""

import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from benchmarks.billing_worlds import (
    VISITS,
    WORLDS,
    World,
    heavy_use,
    honest_billing,
    largest_z,
    padded,
    planted,
    upcoded,
)
from benchmarks.measurement import Measurement
from engine.analyses.outliers import default_settings, outliers
from engine.core.runner import Runner
from engine.core.table import Table
from engine.data import open_dataset, views
from engine.outliers.backtest import performance
from engine.outliers.result import Outliers, OutlierSettings
from engine.outliers.scoring import score
from engine.workspace import Workspace

PART_B = Path(__file__).parents[2] / "shared" / "data" / "part_b"
OUTCOMES = {
    "three states": ("part_b/three_states_2012.csv.gz", "outcomes/three_states_2012_sanctioned.csv"),
    "the by-provider sample": ("outcomes/by_provider.csv.gz", "outcomes/by_provider_excluded.csv"),
}
PROVIDERS = 3000


def measure(seed: int) -> Iterator[Measurement]:
    for world in WORLDS:
        yield from _simulated(world, seed)
    if not PART_B.is_dir():
        yield Measurement("Outliers on real billing", "", "Skipped: the public files are absent", None)
        return
    with tempfile.TemporaryDirectory() as home:
        three, legacy, *mohs = (
            views.services(open_dataset(Workspace.open(Path(home)), [PART_B / name])).frame()
            for name in ("three_states_2012.csv.gz", "legacy_2012.txt.gz", "mohs_2013.csv.gz", "mohs_2014.csv.gz")
        )
    yield from real_outcomes()
    yield from _real("three states", three)
    yield from _real("a thin national slice", legacy)
    yield from _planted_in_real(three, seed)
    for billing in mohs:
        yield from _mohs(billing)


def _scored(billing: pd.DataFrame) -> tuple[pd.DataFrame, Outliers]:
    result = score(Table(billing), OutlierSettings(), Runner())
    return result.providers.frame().set_index("provider_id"), result


def _simulated(world: World, seed: int) -> Iterator[Measurement]:
    honest = honest_billing(world, PROVIDERS, np.random.default_rng(seed))
    share = _scored(honest)[0]["flagged"].mean()
    yield Measurement(f"No cheats ({world.name})", "At most 0.2% flagged", f"{share:.2%}", share <= 0.002)

    billing, cheats = planted(honest, 1, seed)
    ranked = _scored(billing)[0]
    found, wrong = ranked["flagged"][list(cheats)].mean(), 1 - ranked.index[ranked["flagged"]].isin(cheats).mean()
    yield Measurement(
        f"2% blatant cheats ({world.name})",
        "80% flagged, at most 10% of flags wrong",
        f"{found:.0%} flagged, {wrong:.0%} wrong",
        found >= 0.8 and wrong <= 0.1,
    )
    gain = (billing.groupby("provider_id")["paid"].sum() - honest.groupby("provider_id")["paid"].sum())[list(cheats)]
    caught = ranked.loc[gain.index]
    covered, ratio = gain.between(caught["excess_low"], caught["excess_high"]).mean(), caught["excess_paid"] / gain
    text = f"{ratio.median():.2f} of what was planted; 95% intervals cover {covered:.0%}"
    yield Measurement(f"Their excess dollars ({world.name})", "", text, None)

    for strength in np.arange(0.1, 1, 0.025):
        billing, cheats = planted(honest, strength, seed)
        if (textbook := _precision(largest_z(billing), cheats)) >= 0.44:
            break
    ours = _precision(-_scored(billing)[0]["rank"], cheats)
    yield Measurement(
        f"Subtle cheats ({world.name})",
        "Average precision 0.8 where z-scores reach 0.45",
        f"{ours:.2f}; z-scores {textbook:.2f}; at {strength:.0%} of blatant strength",
        ours >= 0.8,
    )


def _precision(scores: pd.Series, cheats: set[str]) -> float:
    return average_precision_score(scores.index.isin(cheats), scores)


def _real(name: str, billing: pd.DataFrame) -> Iterator[Measurement]:
    ranked, result = _scored(billing)
    share = ranked["flagged"].mean()
    yield Measurement(f"Flagged in {name}", "0.3% to 5%", f"{share:.2%}", 0.003 <= share <= 0.05)
    top = ranked.nsmallest(30, "rank")
    peers = result.comparisons.query("select min(peers) from t join top using (provider, cell)", top=top).iat[0, 0]
    dollars = top["excess_paid"].min()
    yield Measurement(
        f"Top 30 in {name}",
        "None through a tiny peer group or a few dollars",
        f"At least {peers} peers and ${dollars:,.0f}",
        peers >= 10 and dollars >= 1000,
    )
    known = heavy_use(billing)[ranked.index]
    first = ranked["rank"] <= len(ranked) / 20
    shared = [first[known > known.quantile(1 - share)].mean() for share in (0.05, 0.025)]
    yield Measurement(
        f"Agreement with dollar-weighted log excess of services per patient in {name}",
        "",
        f"Rank correlation {known.corr(-ranked['rank'], method='spearman'):.2f}; the top 5% holds {shared[0]:.0%} of "
        f"its top 5% and {shared[1]:.0%} of its top 2.5%",
        None,
    )


def real_outcomes() -> Iterator[Measurement]:
    for name, (billing, outcomes) in OUTCOMES.items():
        with tempfile.TemporaryDirectory() as home:
            dataset = open_dataset(Workspace.open(Path(home)), [PART_B.parent / billing])
            ranked = outliers(dataset, default_settings(dataset)).providers.frame()
        positive = ranked["provider_id"].isin(pd.read_csv(PART_B.parent / outcomes, dtype=str)["provider_id"])
        found = performance(-ranked["rank"].to_numpy(), positive.to_numpy())
        tops = ", ".join(f"{cases:.0f} in the top {percent}%" for percent, cases in found.found.items())
        auc = f"AUC {found.auc.value:.2f} ({found.auc.low:.2f} to {found.auc.high:.2f})"
        yield Measurement(f"Later sanctions in {name}", "", f"{auc}; of {positive.sum()}, {tops}", None)


def _planted_in_real(billing: pd.DataFrame, seed: int) -> Iterator[Measurement]:
    """Mid-sized is the 40th to 90th percentile of payment. Half of those chosen pad, and half upcode."""
    rng = np.random.default_rng(seed)
    paid = billing.groupby("provider_id")["paid"].sum()
    middle = paid.index[paid.rank(pct=True).between(0.4, 0.9)]
    visits = (billing[billing["code"].isin(VISITS[:-1])].groupby("provider_id")["paid"].sum() / paid)[middle]
    populations = {"with any office visits": 0, "paid mostly for office visits": 0.5}
    for each, (who, least) in product((150, 300), populations.items()):
        upcoders = rng.choice(middle[visits > least], each, replace=False)
        padders = rng.choice(middle.difference(upcoders), each, replace=False)
        ranked = _scored(upcoded(padded(billing, padders, 2, rng), upcoders, 1))[0]
        twice, level_up = ((ranked["rank"][ids] <= len(ranked) / 20).mean() for ids in (padders, upcoders))
        yield Measurement(
            f"Planted in three states, {each} of each kind; upcoders {who}",
            "70% of each kind in the top 5%",
            f"Twice the services {twice:.0%}; one level up {level_up:.0%}",
            min(twice, level_up) >= 0.7,
        )


def _mohs(billing: pd.DataFrame) -> Iterator[Measurement]:
    ranked, result = _scored(billing)
    sql = "select avg(observed) from t join cells using (cell) where measure = 'mix' and code = '17311'"
    stages = result.comparisons.query(sql, cells=result.cells).iat[0, 0]
    services = billing.pivot_table(index="provider_id", columns="code", values="services", aggfunc="sum")
    high = services.index[(1 + services["17312"] / services["17311"] > 2.41) & (services["17311"] >= 100)]
    found = (ranked["rank"][high] <= len(ranked) / 10).mean()
    yield Measurement(
        f"Mohs surgery, {billing['year'].max()}",
        "1.74 ± 0.02 stages a case; 90% of high outliers in the top 10%",
        f"{stages:.3f} stages; {found:.0%} of {len(high)}; {ranked['flagged'].mean():.2%} of all flagged",
        abs(stages - 1.74) <= 0.02 and found >= 0.9,
    )
