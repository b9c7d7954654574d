"""A query over a dataset's lines, run once and kept with the cached results."""

from collections.abc import Callable, Iterator
from itertools import chain, pairwise

import pyarrow as pa
from duckdb import DuckDBPyConnection
from filelock import FileLock

from engine.core import seals
from engine.core.parquet import write_batches
from engine.core.resources import code_version
from engine.core.table import Table, batches_of, connect, literal
from engine.data.dataset import Dataset

LINES_AT_ONCE = 6_000_000  # Summing this many needs no spill files.
SAMPLED_IN_A_RANGE = 1000


def cached_view(
    dataset: Dataset, name: str, sql: Callable[[DuckDBPyConnection], str], by_provider: bool = False
) -> Table:
    """The result of a query over `lines`, streamed to the cache the first time that it is asked for.

    `by_provider` promises that each row comes from one provider's lines alone. The query is then put to one range of
    providers after another, so that memory does not follow the size of the dataset.
    """
    entry = f"view-{name}-{dataset.version}-{code_version()}"
    path = dataset.workspace.home / "cache" / dataset.id / entry / f"{name}.parquet"
    if not seals.is_intact(path.parent):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(path.parent.with_suffix(".lock")), dataset.workspace.scratch() as folder, connect(folder) as db:
            if not seals.is_intact(path.parent):
                dataset.lines.attach(db, "every_line")
                db.execute("create temp view lines as from every_line")
                query = sql(db)
                parts = _over_ranges(db, query, _ranges(db, dataset.account.lines) if by_provider else ["true"])
                first = next(parts)
                write_batches(folder / path.name, first.schema, chain(first, chain.from_iterable(parts)))
                (folder / path.name).replace(path)
                seals.seal(path.parent)
    return Table(path)


def _over_ranges(db: DuckDBPyConnection, query: str, ranges: list[str]) -> Iterator[pa.RecordBatchReader]:
    for condition in ranges:
        db.execute(f"create or replace temp view lines as from every_line where {condition}")
        yield batches_of(db, query)


def _ranges(db: DuckDBPyConnection, lines: int) -> list[str]:
    """Conditions that share out the providers, in their order. Lines are stored so that each reads little else."""
    if lines <= LINES_AT_ONCE:
        return ["true"]
    sampled = db.execute(f"""select provider_id from every_line
        where provider_id is not null and hash(line_id) % {LINES_AT_ONCE // SAMPLED_IN_A_RANGE} = 0 order by 1""")
    starts = ["", *(id_ for (id_,) in sampled.fetchall()[SAMPLED_IN_A_RANGE::SAMPLED_IN_A_RANGE])]
    between = [f"provider_id >= {literal(start)} and provider_id < {literal(stop)}" for start, stop in pairwise(starts)]
    return [*between, f"provider_id >= {literal(starts[-1])}", "provider_id is null"]
