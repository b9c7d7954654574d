"""The ranked list, filtered and flagged at any strictness without a refit, and the files that scripts read."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from engine.core.parquet import write_batches
from engine.core.table import Table
from engine.core.words import about_dollars, count, percent, plural
from engine.outliers.peers import CIRCLES
from engine.outliers.result import PROBABILITIES, Outliers
from engine.outliers.student_t_tails import outlier_probabilities
from engine.outliers.tuning import STRICTNESS

SERVICES = ["provider_id", "code", "place_of_service", "year", "measure", "observed", "expected", "residual"]
SERVICES += [*PROBABILITIES, "excess_paid", "modifier", "peers", "borrowed", "peer_median"]
BATCH = 500_000


@dataclass(frozen=True)
class Listing:
    result: Outliers
    specialty: str | None = None
    state: str | None = None
    measure: str | None = None
    strictness: int = STRICTNESS

    def choices(self, column: str) -> list[str]:
        """The values that a filter can take."""
        return list(self.result.providers.remembered(f"select distinct {column} from t order by 1")[column].dropna())

    def rows(self, names: Table, limit: int | None = None) -> pd.DataFrame:
        """The most unusual first, with their names."""
        where, values = self._filter()
        rows = self.result.providers.remembered(
            f"select * replace (tail < ? as flagged) from t where {where} order by rank limit ?",
            [1 / self.strictness, *values, limit],
        )
        named = names.remembered(
            "select provider_id, name from t semi join ids using (provider_id)", ids=rows[["provider_id"]]
        )
        return rows.merge(named, on="provider_id", how="left")

    def finding(self) -> str:
        where, values = self._filter()
        providers, flagged, excess = self.result.providers.remembered(
            f"select count(*), count(*) filter (hit), sum(excess_paid) filter (hit) "
            f"from (select *, tail < ? as hit from t where {where})",
            [1 / self.strictness, *values],
        ).iloc[0]
        if not flagged:
            return f"None of {plural(providers, 'provider')} is unusual enough to flag."
        return (
            f"{count(flagged)} of {plural(providers, 'provider')} ({percent(flagged / providers, 1)}) "
            f"{'is' if flagged == 1 else 'are'} flagged as unusual, "
            f"with about {about_dollars(excess)} {self.result.verb} above peers."
        )

    def _filter(self) -> tuple[str, list[str]]:
        chosen = {name: getattr(self, name) for name in ("specialty", "state", "measure") if getattr(self, name)}
        return " and ".join(["true", *(f"{name} = ?" for name in chosen)]), list(chosen.values())


def providers_file(result: Outliers) -> pd.DataFrame:
    return result.providers.query(
        """select provider_id, rank, flagged, excess_paid, reason, excess_low, excess_high, tail as tail_probability,
        measure, code, specialty, paid from t order by rank"""
    )


def write_services(result: Outliers, path: Path) -> None:
    """Every comparison of a cached result, with its own outlier probability, streamed to `path` in the stored order."""
    ids = result.providers.arrow("select provider_id from t order by provider")["provider_id"]
    cells = result.cells.arrow(
        """select measure, code::varchar as code, place_of_service::varchar as place_of_service, year::int as year,
        modifier::varchar as modifier from t order by cell"""
    )
    measures = cells["measure"].to_numpy()
    of_measure = [(fit.of_comparisons, measures == fit.measure) for fit in result.fits]

    def described(rows: pa.RecordBatch) -> pa.Table:
        cell, residual = rows["cell"].to_numpy(), rows["residual"].to_numpy()
        probabilities = {name: np.zeros(len(rows), np.float32) for name in PROBABILITIES}
        for posterior, in_measure in of_measure:
            if (these := in_measure[cell]).any():
                found = outlier_probabilities(posterior, residual[these].astype(float))
                for name in PROBABILITIES:
                    probabilities[name][these] = found[name]
        columns = {name: rows[name] for name in rows.column_names} | probabilities
        columns |= {name: cells[name].take(cell) for name in cells.column_names}
        columns["provider_id"], columns["peer_median"] = ids.take(rows["provider"]), rows["median"]
        columns["borrowed"] = (rows["circle"].to_numpy() == list(CIRCLES).index("all")) & (result.peers != "all")
        return pa.table({name: columns[name] for name in SERVICES})

    with pq.ParquetFile(result.comparisons.source) as stored:
        schema = described(pa.RecordBatch.from_pylist([], stored.schema_arrow)).schema
        write_batches(path, schema, map(described, stored.iter_batches(BATCH)))
