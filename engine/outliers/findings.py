"""Reading a result: one provider's findings, the peers behind one of them, and the ranked list."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from engine.core.table import Table
from engine.outliers import sentences
from engine.outliers.result import Outliers

UNUSUAL_SPREADS = 2.0
MOST_FINDINGS = 50
MOST_PEERS = 1500


def findings(result: Outliers, provider_id: str) -> pd.DataFrame:
    """The lines on which a provider is above peers: first the one that the reason quotes, then the strongest."""
    provider = result.providers.query(
        "select specialty, coalesce(peer_group, -1) from t where provider_id = ?", [provider_id]
    )
    specialty, quoted = next(provider.itertuples(index=False), ("", -1))
    found = result.lines.query(
        f"""
        select *, ln(observed / expected) / spread as distance
        from t join peers using (peer_group, specialty, measure)
        where t.specialty = ? and provider_id = ? and excess_paid >= 1
        order by peer_group = ? desc, distance >= {UNUSUAL_SPREADS} desc, excess_paid * least(distance, 3) desc,
                 peer_group
        limit {MOST_FINDINGS}
        """,
        [specialty, provider_id, quoted],
        peers=result.groups,
    )
    lines = list(found.itertuples())
    return found.rename(columns={"peer_group": "group"}).assign(
        unusual=found["distance"] >= UNUSUAL_SPREADS,
        label=[label(line) for line in lines],
        peer_group=[sentences.peer_group(line) for line in lines],
        sentence=[sentences.sentence(line) for line in lines],
        innocent=[sentences.INNOCENT[sentences.kind(line)] for line in lines],
    )


def label(line: Any) -> str:
    year = f", {line.year:.0f}" if pd.notna(line.year) else ""
    return f"{sentences.per(line).capitalize()}: {sentences.subject(line)}{year}"


@dataclass(frozen=True)
class Peers:
    finding: Any  # A row of `findings`.
    lines: Table  # provider_id, size, observed, expected, spread: the provider's and every peer's.

    def drawn(self) -> pd.DataFrame:
        """A fair sample of the peers, where there are too many to draw."""
        return self.lines.query(
            f"from t where provider_id != ? order by hash(provider_id) limit {MOST_PEERS}", [self.finding.provider_id]
        )

    def limits(self, spreads: float) -> pd.DataFrame:
        """The funnel: by size, the values this many spreads below and above what is expected."""
        lines = self.lines.frame()
        log_size = np.log(lines["size"].to_numpy(float))
        grid = np.linspace(log_size.min(), log_size.max(), 40)
        near = np.exp(-(((grid[:, None] - log_size) / max(np.ptp(log_size) / 8, 0.1)) ** 2) / 2)
        centre, spread = (near @ values / near.sum(axis=1) for values in (np.log(lines["expected"]), lines["spread"]))
        low, middle, high = (np.exp(centre + side * spreads * spread) for side in (-1, 0, 1))
        return pd.DataFrame({"size": np.exp(grid), "low": low, "expected": middle, "high": high})


def peers_of(result: Outliers, finding: Any) -> Peers:
    """The peers behind a row of `findings`."""
    columns = "select provider_id, size, observed, expected, spread from t where measure = ?"
    if finding.borrowed:
        pool = "peer_group in (select peer_group from peers where measure = ? and pool = ?)"
        values = [finding.measure, finding.measure, int(finding.pool)]
    else:
        pool, values = "specialty = ? and peer_group = ?", [finding.measure, finding.specialty, int(finding.group)]
    return Peers(finding, Table(result.lines.query(f"{columns} and {pool}", values, peers=result.groups)))
