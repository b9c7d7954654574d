"""Billing in, one rank a provider out: measures, peers, MARS, the Student-t, the ranking and its reasons."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from engine.core.parquet import ROW_GROUP
from engine.core.runner import Runner
from engine.core.table import Table
from engine.errors import InputError
from engine.outliers import sentences
from engine.outliers.background import Background
from engine.outliers.billing import CELL, Billing, read_billing
from engine.outliers.measures import OBSERVE
from engine.outliers.model import modelled
from engine.outliers.notes import notes
from engine.outliers.peers import against_peers
from engine.outliers.pooling import pooled
from engine.outliers.practices import kinds_of_practice
from engine.outliers.predictors import LOCAL_PRICES, local_prices, patients_risks
from engine.outliers.ranking import TEST_COLUMNS, ranking
from engine.outliers.result import MeasureFit, Outliers, OutlierSettings
from engine.outliers.tuning import NOTABLE, PRICE, PRICES

FIGURES = ["size", "dollars", "observed", "median", "high", "expected", "spread", "residual", "excess_paid"]
COMPARED = {"provider": "int32", "cell": "int32", "peers": "int32", "circle": "int8"} | dict.fromkeys(
    FIGURES, "float32"
)
COMPARISONS = pa.schema(COMPARED)


@dataclass
class Measured:
    """What the measures have given so far, but for their comparisons. Cells are numbered on through all of them."""

    cells: list[pd.DataFrame] = field(default_factory=list)
    members: list[pd.DataFrame] = field(default_factory=list)
    tests: list[pd.DataFrame] = field(default_factory=lambda: [_no_rows(TEST_COLUMNS)])
    quotable: list[pd.DataFrame] = field(default_factory=lambda: [_no_rows(COMPARED)])  # By position in the comparisons
    fits: list[MeasureFit] = field(default_factory=list)
    comparisons: int = 0


def score(
    services: Table,
    settings: OutlierSettings,
    runner: Runner,
    stan_folder: Path | None = None,
    background: Background | None = None,
    comparisons_file: Path | None = None,
) -> Outliers:
    """The comparisons outnumber the rows of `services`. They stay in memory unless a file is named for them."""
    runner.report("Finding each provider's peers")
    billing = read_billing(services, settings.families, background or Background())
    if billing.providers.empty:
        raise InputError("The file has no billing by any provider.")
    providers = billing.providers.join(kinds_of_practice(billing, settings.seed))
    measured = Measured()
    by_measure = _comparisons(measured, billing, providers, settings, runner, stan_folder)
    comparisons = Table.collect(COMPARISONS, by_measure, comparisons_file)

    runner.report("Ranking providers")
    tests, cells = pd.concat(measured.tests), pd.concat(measured.cells, ignore_index=True)
    measured.tests.clear()
    ranked = _with_reasons(ranking(tests, providers), pd.concat(measured.quotable), cells)
    return Outliers(
        providers=Table(ranked.drop(columns=["zip", "year", "quoted"]).reset_index(names="provider")),
        residuals=Table(tests[["test", "residual"]]),
        comparisons=comparisons,
        cells=Table(cells.reset_index(names="cell")),
        members=Table(pd.concat(measured.members, ignore_index=True)),
        fits=tuple(measured.fits),
        notes=notes(billing, ranked, measured.fits),
        peers=settings.peers,
        verb=billing.background.verb,
    )


def _comparisons(
    measured: Measured,
    billing: Billing,
    providers: pd.DataFrame,
    settings: OutlierSettings,
    runner: Runner,
    stan_folder: Path | None,
) -> Iterator[pa.Table]:
    """Each measure's in turn. The rest of what it gives is added to `measured`."""
    circumstances = patients_risks(billing, providers["practice"].to_numpy())
    for step, (measure, observe) in enumerate(OBSERVE.items()):
        runner.report("Comparing billing with peers", step / len(OBSERVE))
        seen = observe(billing)
        rows = against_peers(seen, measure, providers, settings.peers)
        first_cell = sum(map(len, measured.cells))
        rows["cell"] += first_cell
        rows.index += measured.comparisons
        measured.cells.append(seen.cells.assign(measure=measure.name, verb=billing.background.verb))
        measured.members.append(billing.cells[CELL].assign(cell=seen.cell_of + first_cell)[seen.cell_of >= 0])
        del seen
        if rows.empty:
            continue
        if measure == PRICE:  # Local prices bear on this measure and on those after it, which are in dollars too.
            circumstances[LOCAL_PRICES] = local_prices(pooled(rows, PRICES)["excess"], providers)
        model = modelled(rows, measure, billing, circumstances, settings, stan_folder)
        quoted = model.tests["quoted"].dropna().astype(int).unique()
        measured.quotable.append(model.comparisons.loc[quoted, list(COMPARED)].astype(COMPARED))
        measured.tests.append(model.tests)
        measured.fits.append(model.fit)
        measured.comparisons += len(rows)
        for start in range(0, len(rows), ROW_GROUP):  # Copies, so that a writer keeps no whole measure in memory.
            yield pa.table(dict(model.comparisons.iloc[start : start + ROW_GROUP].copy()), COMPARISONS)
        del rows, model


def _no_rows(types: Mapping[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(columns=list(types)).astype(types)


def _with_reasons(ranked: pd.DataFrame, quotable: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    """Adds the cell and code of each provider's quoted comparison, and the reason in full and in short."""
    position = ranked["quoted"].dropna()
    quoted = quotable.loc[position.astype(int)].set_axis(position.index)
    quoted = quoted.join(cells, on="cell").join(ranked[["specialty", "state", "practice_codes"]])
    stands_out = (ranked["log_tail"] < np.log(NOTABLE)) | (ranked["rank"] <= NOTABLE * len(ranked))
    explained = ranked[stands_out & (ranked["excess_paid"] >= 1)]
    rows = list(quoted.loc[explained.index].itertuples())

    plain = pd.Series(sentences.NOTHING_UNUSUAL, ranked.index).mask(ranked["measure"].isna(), sentences.NOT_COMPARED)
    ranked = ranked.assign(reason=plain, headline=plain)
    ranked.loc[explained.index, "reason"] = list(map(sentences.reason, explained.itertuples(), rows))
    ranked.loc[explained.index, "headline"] = list(map(sentences.headline, rows))
    return ranked.assign(cell=quoted["cell"].astype("Int32"), code=quoted["code"].astype("str"))
