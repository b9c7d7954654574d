"""Tables with a row for each provider and a column for each month."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from engine.checks.shared.peer_groups import peer_groups
from engine.checks.shared.services import months
from engine.core.cache import analysis
from engine.core.runner import Runner
from engine.data import Dataset

YEAR = 12
# A file's first and last months are those with this share of its usual number of providers. Stray dates lie outside.
OPENING, CLOSING = 0.5, 0.1
BLOCK_ROWS = 2000  # Working on this many at a time keeps a million providers' months out of memory, and is quicker.
MILLIONTHS = 1e6  # Whole numbers add up to the same in any order.


def months_covered(dataset: Dataset) -> range:
    return range(*_covered(dataset, None))


@analysis("Checking the claims")
def _covered(dataset: Dataset, _: None, runner: Runner) -> tuple[int, int]:
    active = months(dataset).query(
        "select month, count(distinct provider_id) as providers from t where month is not null group by month"
    )
    if active.empty:
        return 0, 0
    usual = np.quantile(active.providers, 0.5, weights=active.providers, method="inverted_cdf")
    first = active.month[active.providers >= OPENING * usual].min()
    last = active.month[active.providers >= CLOSING * usual].max()
    return int(first), int(last) + 1


def by_month(
    dataset: Dataset, span: range, amounts: Sequence[str], where: str, values: Sequence[object] = ()
) -> list[pd.DataFrame]:
    """The sums of each amount over the rows of `months` that meet a condition. All are SQL.

    Each table has the providers with any such row. Its index also holds their `peer_group`, and says who is
    `established`: billing by the span's first month.
    """
    providers = peer_groups(dataset).query("select provider_id, peer_group from t")
    whole = ", ".join(f"coalesce(round(({amount}) * {MILLIONTHS}), 0)::double" for amount in amounts)
    batches = months(dataset).batches(
        f"select position, month, {whole} from t join providers using (provider_id) where month not null and {where}",
        values,
        providers=providers[["provider_id"]].reset_index(names="position"),
    )
    sums = [np.zeros((len(providers), len(span))) for _ in amounts]
    first_month = np.full(len(providers), np.inf)
    for batch in batches:
        provider, month, *parts = (column.to_numpy() for column in batch.columns)
        np.minimum.at(first_month, provider, month.astype(float))
        inside = (month >= span.start) & (month < span.stop)
        place = provider[inside] * len(span) + month[inside] - span.start
        for table, part in zip(sums, parts, strict=True):
            np.add.at(table.reshape(-1), place, part[inside])
    billed = np.isfinite(first_month)
    index = pd.MultiIndex.from_frame(providers.assign(established=first_month <= span.start)[billed])
    return [pd.DataFrame(sums.pop(0)[billed] / MILLIONTHS, index, span, copy=False) for _ in amounts]


def blocks(rows: int) -> Iterator[slice]:
    return (slice(start, start + BLOCK_ROWS) for start in range(0, rows, BLOCK_ROWS))


def window(monthly: np.ndarray, start: int, stop: int) -> np.ndarray:
    """For each month, the sum from `start` months after it to just before `stop`. (-12, 0) is the year before."""
    length = monthly.shape[1]
    running = np.zeros((len(monthly), length + 1))
    np.cumsum(monthly, axis=1, out=running[:, 1:])
    first, last = (running.take(np.arange(length) + offset, axis=1, mode="clip") for offset in (start, stop))
    return last - first
