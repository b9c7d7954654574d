"""Another party's sample, checked: its rows against its universe, its draw, and its figure beside ours."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass

import pandas as pd

from engine.core.words import dollars, plural
from engine.errors import InputError
from engine.sampling.allocation import FEWEST
from engine.sampling.appraisal import Appraisal, Terms, appraise
from engine.sampling.estimates import Values
from engine.sampling.programmes import OURS, PRESETS, Programme
from engine.sampling.projection import HALF_A_CENT, Projection
from engine.sampling.redraw import Redraw, TheirDraw, redraw

# Each kind of problem, and what our figure does about it.
KINDS = {
    "not_in_universe": "The result is for a unit that is not in the universe. It is left out.",
    "repeated": "The id is listed more than once. It counts once, with its lowest amount.",
    "amount_differs": "The payment in the results is not the universe's. The universe's is used.",
    "stratum_differs": "The stratum in the results is not the universe's. The universe's is used.",
    "no_result": "The result is blank. It counts as correctly paid.",
    "exceeds_payment": "The overpayment is more than was paid. It is cut to the payment.",
    "not_paid": "The universe holds a unit that was paid nothing, or less. It stays in.",
    "thin_stratum": "The stratum has fewer than two results. Only what was reviewed counts.",
    "not_drawn": "The unit was reviewed, but the seed does not draw it.",
    "not_reviewed": "The seed draws the unit, but it has no result.",
    "input_differs": "This line of the RAT-STATS file matches none of the results.",
    "not_in_input": "The result is not in the RAT-STATS file.",
}


@dataclass(frozen=True)
class Problem:
    kind: str
    id: str  # the unit's; or the stratum, or the line of a RAT-STATS file
    detail: str = ""


@dataclass(frozen=True)
class Claimed:
    """What the other party says of its sample, beside the two tables."""

    programme: Programme = PRESETS["medicare"]
    figure: float | None = None
    draw: TheirDraw | None = None
    differences: Values | None = None  # as they were given to RAT-STATS

    def __post_init__(self) -> None:
        if self.figure is not None and not math.isfinite(self.figure):
            raise InputError("The figure that they state must be an amount of dollars.")


@dataclass(frozen=True)
class Recheck:
    ours: Appraisal  # of the results once mended, under our rules
    theirs: Projection  # of the results as they were sent, under theirs
    stated: float | None
    problems: tuple[Problem, ...]
    draw: Redraw | None

    @property
    def sentence(self) -> str:
        found = plural(len(self.problems), "problem") if self.problems else "no problem"
        draw = "" if self.draw is None else f", and the draw {'repeats' if self.draw.repeats else 'does not repeat'}"
        return (
            f"The check found {found}{draw}. Their figure works out at {dollars(self.theirs.demand, cents=True)}, "
            f"and ours at {dollars(self.ours.projection.demand, cents=True)}."
        )

    @property
    def notes(self) -> tuple[str, ...]:
        programme = self.theirs.programme
        notes = [f"Their figure is worked from the results as sent, under {programme.label}. {programme.rules}"]
        if self.stated is not None:
            gap = self.stated - self.theirs.demand
            how = f"{dollars(abs(gap), cents=True)} {'more' if gap > 0 else 'less'} than" if abs(gap) >= 1 else "what"
            notes.append(f"They state {dollars(self.stated, cents=True)}, which is {how} their results give.")
        notes.append(self.draw.sentence if self.draw else "No seed was given, so the draw was not repeated.")
        return (*notes, *self.ours.notes)

    @property
    def table(self) -> pd.DataFrame:
        """`kind, id, detail, meaning`"""
        rows = pd.DataFrame(map(asdict, self.problems), columns=["kind", "id", "detail"])
        return rows.assign(meaning=rows["kind"].map(KINDS))

    def summary(self) -> dict[str, object]:
        """As the command prints it."""
        return self.ours.summary() | {
            "problems": self.table.to_dict("records"),
            "draw_repeats": self.draw and self.draw.repeats,
            "theirs": self.theirs.summary() | {"stated": self.stated},
            "comparison": self.sentence,
        }


def recheck(universe: pd.DataFrame, results: pd.DataFrame, claimed: Claimed, ours: Programme = OURS) -> Recheck:
    """From a universe's `id, stratum, paid`, and results with `id, paid, overpayment` and perhaps `stratum`."""
    units = universe.sort_values("paid", kind="stable").drop_duplicates("id").set_index("id")
    known = results[results["id"].isin(units.index)]
    if known.empty:
        raise InputError(
            "No id in the results is in the universe. Check that both files' id columns are the right ones."
        )
    mended = _mended(known, units)
    drawn = redraw(universe, results, claimed.draw) if claimed.draw else None
    problems = [*_in_the_universe(universe), *_in_the_results(results, units), *_thin_strata(mended, units)]
    if drawn:
        problems += [Problem("not_drawn", each) for each in drawn.not_drawn]
        problems += [Problem("not_reviewed", each) for each in drawn.not_reviewed]
    if claimed.differences is not None:
        problems += _in_the_input(results, claimed.differences)
    paid = {str(name): math.fsum(own.clip(lower=0)) for name, own in units.groupby("stratum")["paid"]}
    terms = Terms(programme=ours, known_paid=paid, universe_paid=round(math.fsum(paid.values()), 2))
    as_sent = appraise(_sized(_as_sent(results, units), universe), Terms(programme=claimed.programme))
    return Recheck(appraise(_sized(mended, units), terms), as_sent.projection, claimed.figure, tuple(problems), drawn)


def _mended(results: pd.DataFrame, units: pd.DataFrame) -> pd.DataFrame:
    """Each reviewed unit once, as the universe has it. Every doubt goes to the provider."""
    overpaid = results["overpayment"].fillna(0).groupby(results["id"]).min()
    rows = units.loc[overpaid.index, ["stratum", "paid"]]
    return rows.assign(audited=rows["paid"] - overpaid.clip(upper=rows["paid"].clip(lower=0)))


def _as_sent(results: pd.DataFrame, units: pd.DataFrame) -> pd.DataFrame:
    """Every row that can be placed in a stratum, faults and all."""
    strata = set(units["stratum"])
    stratum = results["id"].map(units["stratum"])
    if "stratum" in results:
        stratum = results["stratum"].where(results["stratum"].isin(strata), stratum)
    if len(strata) == 1:
        stratum = stratum.fillna(next(iter(strata)))
    paid = results["paid"].fillna(results["id"].map(units["paid"])).fillna(0)
    rows = pd.DataFrame({"stratum": stratum, "paid": paid, "audited": paid - results["overpayment"].fillna(0)})
    return rows.dropna(subset="stratum")


def _sized(rows: pd.DataFrame, universe: pd.DataFrame) -> pd.DataFrame:
    """With `stratum_size`. One result stands only for itself."""
    reviewed = rows.groupby("stratum")["paid"].transform("size")
    sizes = rows["stratum"].map(universe["stratum"].value_counts()).clip(lower=reviewed)
    return rows.assign(stratum_size=sizes.where(reviewed >= FEWEST, reviewed))


def _in_the_universe(universe: pd.DataFrame) -> Iterator[Problem]:
    yield from _repeats(universe, "universe")
    for unit in universe[universe["paid"] <= 0].itertuples():
        yield Problem("not_paid", str(unit.id), f"Row {unit.Index} of the universe")


def _in_the_results(results: pd.DataFrame, units: pd.DataFrame) -> Iterator[Problem]:
    yield from _repeats(results, "results")
    for number, row in results.to_dict("index").items():
        where = f"Row {number} of the results"
        if row["id"] not in units.index:
            yield Problem("not_in_universe", row["id"], where)
            continue
        unit = units.loc[row["id"]].to_dict()
        for kind, detail in _mismatches(row, unit):
            yield Problem(kind, row["id"], f"{where}{detail}")


def _mismatches(row: Mapping, unit: Mapping) -> Iterator[tuple[str, str]]:
    paid = dollars(unit["paid"], cents=True)
    if abs(row["paid"] - unit["paid"]) > HALF_A_CENT:
        yield "amount_differs", f" says {dollars(row['paid'], cents=True)}, and the universe {paid}"
    if row.get("stratum") and row["stratum"] != unit["stratum"]:
        yield "stratum_differs", f" says {row['stratum']}, and the universe {unit['stratum']}"
    if math.isnan(row["overpayment"]):
        yield "no_result", ""
    elif row["overpayment"] > max(unit["paid"], 0) + HALF_A_CENT:
        yield "exceeds_payment", f" finds {dollars(row['overpayment'], cents=True)} on a payment of {paid}"


def _repeats(rows: pd.DataFrame, name: str) -> Iterator[Problem]:
    for unit, copies in rows[rows["id"].duplicated(keep=False)].groupby("id"):
        yield Problem("repeated", str(unit), f"Rows {', '.join(map(str, copies.index))} of the {name}")


def _thin_strata(mended: pd.DataFrame, units: pd.DataFrame) -> Iterator[Problem]:
    reviewed = mended["stratum"].value_counts()
    for stratum, size in units["stratum"].value_counts().sort_index().items():
        if (found := reviewed.get(stratum, 0)) < min(FEWEST, size):
            yield Problem("thin_stratum", str(stratum), f"{plural(found, 'result')} for {plural(size, 'unit')}")


def _in_the_input(results: pd.DataFrame, differences: Values) -> Iterator[Problem]:
    """RAT-STATS's file names no unit and may be in another order, so amounts are matched one for one."""
    unmatched: dict[float, list[str]] = {}
    for unit, amount in zip(results["id"], results["overpayment"].fillna(0).round(2), strict=True):
        unmatched.setdefault(amount, []).append(unit)
    for line, amount in enumerate(differences.round(2), 1):
        if unmatched.get(amount):
            unmatched[amount].pop(0)
        else:
            yield Problem("input_differs", str(line), f"Line {line} holds {dollars(amount, cents=True)}")
    for amount, units in unmatched.items():
        yield from (Problem("not_in_input", unit, dollars(amount, cents=True)) for unit in units)
