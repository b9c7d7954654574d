"""Billing in, one rank a provider out: measures, peers, MARS, the Student-t, the ranking and its reasons."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from engine.core.runner import Runner
from engine.core.table import Table
from engine.errors import InputError
from engine.outliers import sentences
from engine.outliers.background import Background
from engine.outliers.billing import CELL, read_billing
from engine.outliers.measures import OBSERVE
from engine.outliers.model import modelled
from engine.outliers.notes import notes
from engine.outliers.peers import against_peers
from engine.outliers.pooling import pooled
from engine.outliers.practices import kinds_of_practice
from engine.outliers.predictors import LOCAL_PRICES, local_prices, patients_risks
from engine.outliers.ranking import TEST_COLUMNS, ranking
from engine.outliers.result import Outliers, OutlierSettings
from engine.outliers.tuning import NOTABLE, PRICE, PRICES

FIGURES = ["size", "dollars", "observed", "median", "high", "expected", "spread", "residual", "excess_paid"]
COMPARISONS = pa.schema(
    dict.fromkeys(["provider", "cell", "peers"], pa.int32())
    | {"circle": pa.int8()}
    | dict.fromkeys(FIGURES, pa.float32())
)


def score(
    services: Table,
    settings: OutlierSettings,
    runner: Runner,
    stan_folder: Path | None = None,
    background: Background | None = None,
) -> Outliers:
    runner.report("Finding each provider's peers")
    billing = read_billing(services, settings.families, background or Background())
    if billing.providers.empty:
        raise InputError("The file has no billing by any provider.")
    providers = billing.providers.join(kinds_of_practice(billing, settings.seed))
    circumstances = patients_risks(billing, providers["practice"].to_numpy())

    comparisons, tests = COMPARISONS.empty_table(), [pd.DataFrame(columns=list(TEST_COLUMNS)).astype(TEST_COLUMNS)]
    cells: list[pd.DataFrame] = []
    members, fits = [], []
    for step, (measure, observe) in enumerate(OBSERVE.items()):
        runner.report("Comparing billing with peers", step / len(OBSERVE))
        seen = observe(billing)
        rows = against_peers(seen, measure, providers, settings.peers)
        # Cells and comparisons are numbered on from those of the measures before.
        first_cell = sum(map(len, cells))
        rows["cell"] += first_cell
        rows.index += len(comparisons)
        cells.append(seen.cells.assign(measure=measure.name))
        members.append(billing.cells[CELL].assign(cell=seen.cell_of + first_cell)[seen.cell_of >= 0])
        del seen
        if rows.empty:
            continue
        if measure == PRICE:  # Local prices bear on this measure and on those after it, which are in dollars too.
            circumstances[LOCAL_PRICES] = local_prices(pooled(rows, PRICES)["excess"], providers)
        model = modelled(rows, measure, billing, circumstances, settings, stan_folder)
        comparisons = pa.concat_tables([comparisons, pa.table(dict(model.comparisons), COMPARISONS)])
        tests.append(model.tests)
        fits.append(model.fit)
        del rows, model

    runner.report("Ranking providers")
    all_tests, all_cells = pd.concat(tests), pd.concat(cells, ignore_index=True)
    ranked = _with_reasons(ranking(all_tests, providers), comparisons, all_cells)
    return Outliers(
        providers=Table(ranked.drop(columns=["zip", "year", "quoted"]).reset_index(names="provider")),
        residuals=Table(all_tests[["test", "residual"]]),
        comparisons=Table(comparisons),
        cells=Table(all_cells.reset_index(names="cell")),
        members=Table(pd.concat(members, ignore_index=True)),
        fits=tuple(fits),
        notes=notes(billing, ranked, fits),
        peers=settings.peers,
    )


def _with_reasons(ranked: pd.DataFrame, comparisons: pa.Table, cells: pd.DataFrame) -> pd.DataFrame:
    """Adds the cell and code of each provider's quoted comparison, and the reason in full and in short."""
    position = ranked["quoted"].dropna()
    quoted = comparisons.take(position.to_numpy(np.int64)).to_pandas().set_axis(position.index)
    quoted = quoted.join(cells, on="cell").join(ranked[["specialty", "state", "practice_codes"]])
    stands_out = (ranked["log_tail"] < np.log(NOTABLE)) | (ranked["rank"] <= NOTABLE * len(ranked))
    explained = ranked[stands_out & (ranked["excess_paid"] >= 1)]
    rows = list(quoted.loc[explained.index].itertuples())

    plain = pd.Series(sentences.NOTHING_UNUSUAL, ranked.index).mask(ranked["measure"].isna(), sentences.NOT_COMPARED)
    ranked = ranked.assign(reason=plain, headline=plain)
    ranked.loc[explained.index, "reason"] = list(map(sentences.reason, explained.itertuples(), rows))
    ranked.loc[explained.index, "headline"] = list(map(sentences.headline, rows))
    return ranked.assign(cell=quoted["cell"].astype("Int32"), code=quoted["code"].astype("str"))
