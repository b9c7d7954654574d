"""Billing in, one rank a provider out: measures, peers, the paper's pipeline, evidence, ranking."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from engine.core.runner import Runner
from engine.core.table import Table
from engine.errors import InputError
from engine.outliers.adjustment import adjusted
from engine.outliers.billing import CELL, Billing, read_billing
from engine.outliers.evidence import evidence
from engine.outliers.measures import Observations, observations
from engine.outliers.notes import notes
from engine.outliers.peers import baselines
from engine.outliers.ranking import ranking, unranked
from engine.outliers.result import MEASURES, PROBABILITIES, Outliers, OutlierSettings, PeerFit

GROUP = ["measure", "specialty", *CELL, "description", "kind", "unit", "counted", "pool", "borrowed", "peers"]
GROUP += ["average", "usual_low", "usual_high"]
LINE = ["peer_group", "size", "paid", "observed", "expected", "spread", "excess_paid", "residual", *PROBABILITIES]


class Compared(NamedTuple):
    """One measure's results. Its peer groups are numbered from 0."""

    measure: str
    groups: pd.DataFrame
    lines: pd.DataFrame
    tests: pd.DataFrame
    fits: list[PeerFit]


def score(services: Table, settings: OutlierSettings, runner: Runner, stan_folder: Path | None = None) -> Outliers:
    runner.report("Finding each provider's peers")
    billing = read_billing(services, settings.families)
    if billing.providers.empty:
        raise InputError("The file has no billing by any provider.")
    names = pa.Table.from_pandas(billing.providers[["provider_id", "specialty"]], preserve_index=False)
    compare = partial(_compared, billing, settings, runner.quiet(), stan_folder)
    # Peers and evidence take one core each, so two measures at once fill a laptop without doubling the memory.
    here = replace(runner, executor=None, slots=min(2, runner.slots))
    compared = here.map(compare, observations(billing), "Comparing billing with peers", total=len(MEASURES))
    parts = [part for part in compared if part]
    if not parts:
        return _nothing_compared(billing, names)

    runner.report("Ranking providers")
    first_group = 0
    for part in parts:
        part.lines["peer_group"] += first_group
        part.tests["line_peer_group"] += first_group
        first_group += len(part.groups)
    groups = pd.concat([part.groups for part in parts], ignore_index=True)[GROUP].rename_axis("peer_group")
    providers = ranking(pd.concat([part.tests for part in parts], ignore_index=True), billing.providers, groups)
    lines = [_stored(part.lines, part.measure, names, part.lines["provider"].to_numpy()) for part in parts]
    return Outliers(
        Table(providers),
        Table(pa.concat_tables(lines)),
        Table(groups.reset_index()),
        tuple(fit for part in parts for fit in part.fits),
        notes(billing, providers, groups),
    )


def _compared(
    billing: Billing, settings: OutlierSettings, runner: Runner, stan_folder: Path | None, seen: Observations
) -> Compared | None:
    if (peers := baselines(seen, billing.providers["specialty"])) is None:
        return None
    measure, groups = seen.measure, peers.groups.assign(measure=seen.measure.name)
    rows, fits = adjusted(peers.rows, measure, billing, settings, runner, stan_folder)
    del peers
    rows["family"] = groups["family"].to_numpy(np.int16)[rows["group"]]
    rows["peer_group"] = rows["group"]
    tests = evidence(rows, measure, billing.providers).join(rows[LINE].add_prefix("line_"), on="lead")
    return Compared(measure.name, groups, rows[["provider", *LINE]], tests, fits)


def _nothing_compared(billing: Billing, names: pa.Table) -> Outliers:
    """Every table still has its columns, so that pages and scripts need no special case."""
    no_lines = pd.DataFrame(np.zeros((0, len(LINE))), columns=LINE)
    figures = dict.fromkeys(["pool", "peers", "average", "usual_low", "usual_high"], 0)
    no_groups = billing.cells.assign(measure="", specialty="", borrowed=False, **figures)[GROUP].head(0)
    providers = unranked(billing.providers)
    lines, groups = _stored(no_lines, "", names, np.zeros(0, int)), no_groups.reset_index(names="peer_group")
    return Outliers(Table(providers), Table(lines), Table(groups), (), notes(billing, providers, no_groups))


def _stored(rows: pd.DataFrame, measure: str, names: pa.Table, provider: np.ndarray) -> pa.Table:
    who = names.take(provider)
    return pa.table(
        {
            "provider_id": who["provider_id"],
            "specialty": who["specialty"],
            "measure": pa.DictionaryArray.from_arrays(np.zeros(len(rows), np.int8), [measure]),
            **{name: rows[name].to_numpy(np.int32 if name == "peer_group" else np.float32) for name in LINE},
        }
    )
