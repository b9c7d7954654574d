"""Reading a result: who a provider's peers are, its comparisons with them, and the lines behind its dollars."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from engine.core.table import Table
from engine.outliers import sentences
from engine.outliers.billing import CELL
from engine.outliers.peers import CIRCLES, widening
from engine.outliers.result import Outliers
from engine.outliers.tuning import PLAINLY_HIGH

UNUSUAL_SPREADS = 2.0
MOST_COMPARISONS = 50
MOST_DRAWN = 1500
ABOUT_PROVIDER = "provider, provider_id, specialty, state, practice, practice_codes"
_LINE_CELL = [name for name in CELL if name != "entity_type"]  # That one is the provider's, and not the line's.
HIGH = """
select provider_id, t.measure, comparisons.cell, comparisons.excess_paid
from t join comparisons using (provider) join cells on cells.cell = comparisons.cell
where flagged and cells.measure = t.measure and comparisons.excess_paid > 0"""
# A comparison's dollars above peers are shared among its lines, in proportion to what each was paid.
# The joins are kept in this order, since a whole practice's cell pools every code that anyone bills.
LINES_BEHIND = f"""
with own as materialized (
    from t join (select distinct provider_id, measure from high) using (provider_id)
    where paid <> 0 and not claim_total and supplemental is not true
), pooled as (
    select distinct measure, cell, {", ".join(_LINE_CELL)}
    from members join (select distinct cell, measure from high) using (cell)
), placed as materialized (
    select provider_id, line_id, paid, cell from own join pooled on own.measure = pooled.measure
        and {" and ".join(f"own.{name} is not distinct from pooled.{name}" for name in _LINE_CELL)}
)
select provider_id as id, line_id, provider_id, paid,
    excess_paid * paid / sum(paid::decimal(18, 6)) over (partition by provider_id, cell) as dollars
from placed join high using (provider_id, cell) order by id, line_id"""


@dataclass(frozen=True)
class PeerGroup:
    description: str  # Such as: ophthalmology peers who practise alike (mostly 92134 and 67028)
    provider_ids: list[str]  # Without the provider


def peer_group(result: Outliers, provider_id: str) -> PeerGroup:
    """Who a provider's peers are: the narrowest circle that holds enough others. An unknown provider has none."""
    provider = next(result.providers.where(provider_id=provider_id).itertuples(), None)
    if provider is None:
        return PeerGroup("peers", [])
    for circle in widening(result.peers):
        same, values = _in_circle(circle, provider)
        sql = f"select provider_id from t where provider_id <> ? and {same} order by 1"
        ids = result.providers.remembered(sql, [provider_id, *values])["provider_id"].tolist()
        if len(ids) >= CIRCLES[circle].fewest:
            break
    return PeerGroup(sentences.circle_in_words(circle, provider), ids)


def comparisons(result: Outliers, provider_id: str) -> pd.DataFrame:
    """Where a provider is above peers: first the comparison that its reason quotes, then the strongest."""
    provider = result.providers.query(
        f"select {ABOUT_PROVIDER}, cell as quoted from t where provider_id = ?", [provider_id]
    )
    found = result.comparisons.remembered(
        f"""
        from t join cells using (cell) join own using (provider) where t.provider = ? and excess_paid >= 1
        order by cell is not distinct from quoted desc, residual >= {UNUSUAL_SPREADS} desc,
            excess_paid * least(residual, {PLAINLY_HIGH}) desc, cell
        limit {MOST_COMPARISONS}""",
        [int(next(iter(provider["provider"]), -1))],
        cells=result.cells,
        own=provider,
    )
    rows = list(found.itertuples())
    return found.assign(
        unusual=found["residual"] >= UNUSUAL_SPREADS,
        peer_group=[sentences.peer_group(row) for row in rows],
        sentence=[sentences.sentence(row) for row in rows],
        innocent=[sentences.INNOCENT[sentences.kind(row)] for row in rows],
    )


def lines_behind(result: Outliers, lines: Table) -> pa.Table:
    """The lines of each flagged provider that hold its dollars above peers: id, line_id, provider_id, paid, dollars."""
    high = Table(result.providers.arrow(HIGH, comparisons=result.comparisons, cells=result.cells))
    return lines.arrow(LINES_BEHIND, high=high, members=result.members)


@dataclass(frozen=True)
class ComparedPeers:
    """One comparison with all of its peers, as a funnel plot shows them."""

    comparison: Any  # A row of `comparisons`
    rows: pd.DataFrame  # provider_id, size, observed, expected, spread: the provider's and every peer's

    def drawn(self) -> pd.DataFrame:
        """A fair sample of the peers, where there are too many to draw."""
        others = self.rows[self.rows["provider_id"] != self.comparison.provider_id]
        return others.sample(min(len(others), MOST_DRAWN), random_state=0)

    def limits(self, spreads: float) -> pd.DataFrame:
        """The funnel: by size, the values this many spreads below and above what is expected."""
        log_size, log_expected = (np.log(self.rows[name].to_numpy(float)) for name in ("size", "expected"))
        grid = np.linspace(log_size.min(), log_size.max(), 40)
        near = np.exp(-(((grid[:, None] - log_size) / max(np.ptp(log_size) / 8, 0.1)) ** 2) / 2)
        centre, spread = (near @ values / near.sum(axis=1) for values in (log_expected, self.rows["spread"].to_numpy()))
        low, middle, high = (np.exp(centre + side * spreads * spread) for side in (-1, 0, 1))
        return pd.DataFrame({"size": np.exp(grid), "low": low, "expected": middle, "high": high})


def peers_of(result: Outliers, comparison: Any) -> ComparedPeers:
    """The peers behind a row of `comparisons`."""
    same, values = _in_circle(list(CIRCLES)[comparison.circle], comparison)
    rows = result.comparisons.remembered(
        f"""select provider_id, size, observed, expected, spread from t join providers using (provider)
        where t.cell = ? and {same} order by provider""",
        [int(comparison.cell), *values],
        providers=result.providers,
    )
    return ComparedPeers(comparison, rows)


def _in_circle(circle: str, provider: Any) -> tuple[str, list[str | None]]:
    """The SQL condition that a provider shares this circle, and its values."""
    columns = CIRCLES[circle].columns
    values = [getattr(provider, name) for name in columns]
    same = " and ".join(["true", *(f"{name}::varchar is not distinct from ?" for name in columns)])
    return same, [None if pd.isna(value) else str(value) for value in values]
