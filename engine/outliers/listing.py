"""The ranked list, filtered and flagged at any strictness without a refit, and the files that scripts read."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from engine.core.table import Table, parquet_writer
from engine.core.words import about_dollars, count, percent, plural
from engine.outliers.result import PROBABILITIES, STRICTNESS, Outliers

SERVICES = ["provider_id", "code", "place_of_service", "year", "measure", "observed", "expected", "residual"]
SERVICES += [*PROBABILITIES, "excess_paid", "modifier", "peers", "borrowed", "peer_average"]


@dataclass(frozen=True)
class Listing:
    result: Outliers
    specialty: str | None = None
    state: str | None = None
    measure: str | None = None
    strictness: int = STRICTNESS

    def choices(self, column: str) -> list[str]:
        """The values that a filter can take."""
        return list(_distinct(self.result.providers, column))

    def rows(self, names: Table, limit: int | None = None) -> pd.DataFrame:
        """The most unusual first, with their names."""
        where, values = self._filter()
        rows = self.result.providers.query(
            f"select * replace (tail < ? as flagged) from t where {where} order by rank limit ?",
            [1 / self.strictness, *values, limit],
        )
        named = names.query(
            "select provider_id, name from t semi join ids using (provider_id)", ids=rows[["provider_id"]]
        )
        return rows.merge(named, on="provider_id", how="left")

    def finding(self) -> str:
        where, values = self._filter()
        providers, flagged, excess = self.result.providers.query(
            f"select count(*), count(*) filter (hit), sum(excess_paid) filter (hit) "
            f"from (select *, tail < ? as hit from t where {where})",
            [1 / self.strictness, *values],
        ).iloc[0]
        if not flagged:
            return f"None of {plural(providers, 'provider')} is unusual enough to flag."
        return (
            f"{count(flagged)} of {plural(providers, 'provider')} ({percent(flagged / providers, 1)}) "
            f"{'is' if flagged == 1 else 'are'} flagged as unusual, "
            f"with about {about_dollars(excess)} paid above peers."
        )

    def _filter(self) -> tuple[str, list[str]]:
        chosen = {name: getattr(self, name) for name in ("specialty", "state", "measure") if getattr(self, name)}
        return " and ".join(["true", *(f"{name} = ?" for name in chosen)]), list(chosen.values())


@lru_cache(maxsize=12)  # The page asks again on every click, and a million providers take a while.
def _distinct(providers: Table, column: str) -> tuple[str, ...]:
    return tuple(providers.query(f"select distinct {column} from t order by 1").iloc[:, 0].dropna())


def providers_file(result: Outliers) -> pd.DataFrame:
    return result.providers.query(
        """select provider_id, rank, flagged, excess_paid, reason, excess_low, excess_high, tail as tail_probability,
        measure, code, specialty, paid from t order by rank"""
    )


def write_services(result: Outliers, path: Path) -> None:
    """Every line of a cached result with its peer group, streamed to `path` in the stored order."""
    groups = result.groups.arrow(
        """select code, place_of_service, year, modifier, peers, borrowed, average as peer_average
        from t order by peer_group"""
    )

    def described(lines: pa.Table) -> pa.Table:
        about = groups.take(lines["peer_group"])
        lines = lines.set_column(lines.column_names.index("measure"), "measure", lines["measure"].cast(pa.string()))
        return pa.table({name: (about if name in groups.column_names else lines)[name] for name in SERVICES})

    with pq.ParquetFile(result.lines.source) as stored:
        schema = described(stored.schema_arrow.empty_table()).schema
        with parquet_writer(path, schema) as writer:
            for part in range(stored.num_row_groups):
                writer.write_table(described(stored.read_row_group(part)))
