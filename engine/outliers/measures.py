"""What is compared with peers. Each measure is one function, from the billing to its observations."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.outliers.background import PARTS_OF_A_TEST
from engine.outliers.billing import CELL, Billing
from engine.outliers.tuning import MIX, PARTIAL_FEES, PER_PATIENT, PRICE, SUPPRESSED_BELOW, TOTAL, VOLUME, Measure

ABOUT_CELL = [*CELL, "description", "kind", "unit"]


@dataclass(frozen=True)
class Observations:
    """
    rows, by provider: provider, cell, observed, size (what averages noise away) and dollars (what grows with
        `observed`). Where there is a `second` value, it must be high as well.
    cells: ABOUT_CELL, for the cells that providers are compared in.
    cell_of: for each of the billing's cells, the position of the one that it is compared in, or -1.
    """

    rows: pd.DataFrame
    cells: pd.DataFrame
    cell_of: np.ndarray


def volume(billing: Billing) -> Observations:
    """Services / patients, and dollars / patients as the second value.

    Many units at the usual dollars are only smaller units, such as days of aftercare or an assistant's part of an
    operation. So drugs and supplies need no exception.
    """
    cells, cell_of = _pooled(billing, billing.cells)
    rows = _paid_rows(billing, cell_of, ["services", "patients"])
    found = _observed(rows, rows["services"] / rows["patients"], rows["patients"], rows["paid"])
    return Observations(found.assign(second=rows["paid"] / rows["patients"]), cells, cell_of)


def price(billing: Billing) -> Observations:
    """Dollars / services, from the standardized payment where the file has it."""
    one_fee = billing.cells[billing.cells["kind"] != "several fees"] if mixes_fees(billing) else billing.cells
    cells, cell_of = _pooled(billing, one_fee)
    rows = _paid_rows(billing, cell_of, ["services"])
    paid = rows["standardized"].where(rows["standardized"] > 0, rows["paid"])
    return Observations(_observed(rows, paid / rows["services"], _size(rows), rows["paid"]), cells, cell_of)


def mix(billing: Billing) -> Observations:
    """Within a family of codes, by its kind:

    levels: Σ (services × the level's median fee) / Σ services
    add-on: Σ services / the base code's services
    timed: Σ services / treatment days
    """
    members = billing.cells[billing.cells["kind"].isin(("levels", "add-on", "timed"))]
    families = [billing.families[position] for position in members["family"]]
    named = members.assign(code=[each.code for each in families], description=[each.name for each in families])
    cells, cell_of = _pooled(billing, named.assign(modifier=None))
    rows = _paid_rows(billing, cell_of, ["services"])

    billed_cell = billing.rows["cell"].to_numpy()[rows.index]
    code = pd.factorize(billing.cells["code"])[0][billed_cell]
    is_base = billing.cells.index.isin(members.index[members["code"] == named["code"]])[billed_cell]
    parts = rows.assign(
        size=_size(rows),
        worth=rows["services"] * (rows["paid"] / rows["services"]).groupby(code).transform("median"),
        cases=rows["services"] * is_base,
        add_on_paid=rows["paid"] * ~is_base,
    ).groupby(["provider", "cell"], as_index=False)
    sums = parts[["services", "paid", "size", "worth", "cases", "add_on_paid"]].sum()
    # Days cannot be summed over codes. The busiest code's are the fewest there can have been.
    sums["days"] = parts["days"].max()["days"]
    kind = cells["kind"].to_numpy()[sums["cell"]]

    levels, timed = sums[kind == "levels"], sums[(kind == "timed") & (sums["days"] > 0)]
    add_ons = sums[(kind == "add-on") & (sums["cases"] > 0)]
    if billing.rows["patients"].min() >= SUPPRESSED_BELOW:  # A missing add-on code is then unknown, and not zero.
        add_ons = add_ons[add_ons["add_on_paid"] > 0]
    added = add_ons["services"] - add_ons["cases"]
    at_add_on_fee = (add_ons["services"] * add_ons["add_on_paid"] / added).fillna(add_ons["paid"])
    found = [
        _observed(levels, levels["worth"] / levels["services"], levels["size"], levels["paid"]),
        _observed(add_ons, add_ons["services"] / add_ons["cases"], add_ons["cases"], at_add_on_fee),
        _observed(timed, timed["services"] / timed["days"], timed["days"], timed["paid"]),
    ]
    return Observations(pd.concat(found).sort_index(), cells, cell_of)


def per_patient(billing: Billing) -> Observations:
    """All dollars / patients. Without patients' ids, the patients are those of the most widely billed code."""
    rows, cells, cell_of = _whole_practice(billing)
    if (counted := billing.background.patients) is not None:
        keys = ["claim_type", "year", "managed_care", "place_of_service", "modifier"]
        known = counted.frame()
        known["provider"] = billing.positions(known["provider_id"])
        about = cells[keys].iloc[rows["cell"]].assign(provider=rows["provider"].to_numpy())
        keys = [key for key in keys if cells[key].notna().any()]
        by_key = known.groupby(["provider", *keys], dropna=False, as_index=False)["patients"].max()
        rows["patients"] = about.merge(by_key, how="left", on=["provider", *keys])["patients"].to_numpy(np.float32)
    rows = rows[rows["patients"] > 0]
    found = _observed(rows, rows["paid"] / rows["patients"], rows["patients"], rows["paid"])
    return Observations(found, cells, cell_of)


def total(billing: Billing) -> Observations:
    """All dollars. Only this shows invented patients."""
    rows, cells, cell_of = _whole_practice(billing)
    return Observations(_observed(rows, rows["paid"], rows["codes"], rows["paid"]), cells, cell_of)


OBSERVE: dict[Measure, Callable[[Billing], Observations]] = {
    VOLUME: volume,
    MIX: mix,
    PRICE: price,
    PER_PATIENT: per_patient,
    TOTAL: total,
}


def mixes_fees(billing: Billing) -> bool:
    """Whether one cell holds whole and partial fees. Payments under half the usual fee show it, and no cheat does."""
    rows = billing.rows[["cell", "paid", "services"]]
    rows = rows[(billing.cells["kind"] == "several fees").to_numpy()[rows["cell"]] & (rows["paid"] > 0)]
    fee = rows["paid"] / rows["services"]
    return bool((fee < fee.groupby(rows["cell"]).transform("median") / 2).mean() > PARTIAL_FEES)


def _pooled(billing: Billing, members: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """`members` are some of the billing's cells, relabelled. Those that now agree become one."""
    if billing.one_year_each:
        members = members.assign(year=pd.Series(index=members.index, dtype="Int32"))
    cell = members.groupby(CELL, dropna=False).ngroup()
    first = cell.drop_duplicates().sort_values().index
    cell_of = cell.reindex(billing.cells.index, fill_value=-1).to_numpy(np.int32)
    return members.loc[first, ABOUT_CELL].reset_index(drop=True), cell_of


def _paid_rows(billing: Billing, cell_of: np.ndarray, counts: list[str]) -> pd.DataFrame:
    rows = billing.rows.assign(cell=cell_of[billing.rows["cell"]])
    usable = (rows["cell"] >= 0) & (rows[["paid", *counts]] > 0).all(axis=1)
    return rows if usable.all() else rows[usable]


def _whole_practice(billing: Billing) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray]:
    """All codes as one. Places of service and parts of a test stay apart, since their fees differ severalfold.

    A drug given in a practice is left out, since its cost passes through. It is still compared by its own code.
    """
    passed_through = (billing.cells["kind"] == "drug") & (billing.cells["claim_type"] != "pharmacy")
    own, without = billing.cells[~passed_through], "apart from drugs" if passed_through.any() else None
    part = own["modifier"].where(own["modifier"].isin(PARTS_OF_A_TEST))
    cells, cell_of = _pooled(
        billing, own.assign(code=None, description=without, modifier=part, kind="", unit="service")
    )
    rows = billing.rows[["provider", "paid", "patients"]].assign(cell=cell_of[billing.rows["cell"]])
    sums = rows.groupby(["provider", "cell"], as_index=False).agg(
        paid=("paid", "sum"), patients=("patients", "max"), codes=("paid", "size")
    )
    return sums[(sums["paid"] > 0) & (sums["cell"] >= 0)].astype({"codes": np.float32}), cells, cell_of


def _observed(rows: pd.DataFrame, observed: pd.Series, size: pd.Series, dollars: pd.Series) -> pd.DataFrame:
    return rows[["provider", "cell"]].assign(observed=observed, size=size, dollars=dollars)


def _size(rows: pd.DataFrame) -> pd.Series:
    """Patients where known: one patient's services are too alike to count separately."""
    return rows["patients"].where(rows["patients"] > 0, rows["services"])
