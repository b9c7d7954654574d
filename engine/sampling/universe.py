"""An audit universe: one provider's paid claims, lines or patients, reconciled with the file."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import pairwise

import numpy as np
import pandas as pd

from engine.core.days import last_day
from engine.core.filters import Filter
from engine.core.table import Table, exact_sum
from engine.core.words import day, dollars, listing, plural
from engine.errors import InputError
from engine.sampling.rules import Rules, between

UNITS = {"claim": "claim_id", "line": "line_id", "patient": "beneficiary_id"}  # The role that each needs
# A unit's id among the provider's lines, and what it was before another claim came to share its number.
IDS = {"claim": ("claim", "claim_id"), "line": ("line", "unmarked_line"), "patient": ("beneficiary_id",)}

InView = Collection[int] | None  # The ids of the lines that pass a universe's filters, where it has any


@dataclass(frozen=True)
class Universe:
    provider_id: str
    unit: str = "claim"
    start: date | None = None
    end: date | None = None
    codes: tuple[str, ...] = ()
    audited: dict[str, tuple[str, ...]] = field(default_factory=dict)  # ids to leave out, by their unit
    strata: int = 3
    cuts: tuple[float, ...] = ()  # the amounts paid at which strata start, in place of the best `strata` ranges
    filters: tuple[Filter, ...] = ()  # of a view of Explore, which its lines must pass
    filters_in_words: str = ""

    def __post_init__(self) -> None:
        if self.unit not in UNITS:
            raise InputError(f"The unit must be {listing(UNITS, 'or')}.")
        if self.start and self.end and self.start > self.end:
            raise InputError(f"The first date, {self.start}, is after the last, {self.end}.")

    @property
    def scope(self) -> tuple:
        """What the samples of one audit have in common."""
        return self.provider_id, self.unit, self.start, self.end, self._codes, frozenset(self.filters)

    @property
    def dates(self) -> str:
        first = f"from {self.start}" if self.start else ""
        last = f"up to and including {self.end}" if self.end else ""
        return f"{first} {last}".strip()

    @property
    def view(self) -> str:
        return f"in the view “{self.filters_in_words}”" if self.filters else ""

    def may_overlap(self, other: "Universe") -> bool:
        """False only where the two can share no line, whatever the claims."""
        first = max(self.start or date.min, other.start or date.min)
        last = min(self.end or date.max, other.end or date.max)
        other_codes = self._codes and other._codes and self._codes.isdisjoint(other._codes)
        return self.provider_id == other.provider_id and first <= last and not other_codes

    @property
    def _codes(self) -> frozenset[str]:
        return frozenset(code.upper() for code in self.codes)

    def described(self, unpaid: bool = False) -> str:
        codes = f"for code {listing(self.codes, 'or')}" if self.codes else ""
        scope = " ".join(filter(None, [self.dates, codes, self.view]))
        units = f"Paid and unpaid {self.unit}s" if unpaid else f"Paid {self.unit}s"
        return f"{units} of provider {self.provider_id}{f', counting services {scope}' if scope else ''}"


@dataclass(frozen=True)
class Period:
    """The first and last days of service in a universe."""

    first: date
    last: date

    @property
    def during(self) -> str:
        """As in "claims from 2 January 2024 to 30 June 2024"."""
        first, last = day(self.first), day(self.last)
        return f"of {first}" if first == last else f"from {first} to {last}"


@dataclass(frozen=True)
class Step:
    """A line of the reconciliation: the first is the file, the last the universe, and the rest were left out."""

    label: str
    rows: int
    paid: float | None


# To the cent. Manifests hash these amounts, so the four places can never change.
PAID = f"round(coalesce({exact_sum('paid', places=4)}, 0), 2)::double"
# Of a unit's lines. No hash covers these, so a sample that was drawn with other dates still verifies.
DATES = "min(service_date)::date::text as first_date, max(last_day)::date::text as last_date"
# A number that several patients or sources use gets a mark of whose it is, which is the same in every extract.
MARKED_LINES = f"""
select *, case when service_date is not null then {last_day("service_date")} end as last_day,
    case when claim_id is not null
        and (min(beneficiary_id) over number < max(beneficiary_id) over number
            or min(payer) over number < max(payer) over number)
    then '~' || left(md5(concat(beneficiary_id, '/', payer)), 8) end as mark
from t where {{providers}} window number as (partition by provider_id, claim_id)"""
# Lines that share a claim and line number are told apart by their content, not their place in the file.
PROVIDERS_LINES = f"""
with marked as ({MARKED_LINES.format(providers="provider_id = ?")}),
named as (
    select *, coalesce(claim_id, 'row ' || source_row) as number,
        concat_ws('/', concat(number, mark), line_number) as name,
        claim_total and paid is not null and code is null and line_number is null
            and not bool_and(claim_total) over (partition by claim_id, mark) as remainder
    from marked)
select line_id, claim_id, line_number, beneficiary_id, service_date, last_day, code, paid, claim_total, remainder,
       case when claim_id is not null then concat(claim_id, mark) end as claim,
       concat_ws('/', number, line_number) as unmarked_line,
       name || case when count(*) over (partition by name) = 1 then '' else '#' || row_number() over (
           partition by name order by service_date, code, modifier, paid, beneficiary_id) end as line
from named"""
UNITS_OF_LINES = f"""
select id, {PAID} as paid, count(*) as lines,
       case when count(distinct claim_id) = 1 then min(claim_id) end as claim,
       min(beneficiary_id) as patient, {DATES},
       string_agg(distinct code, ' ' order by code) as codes
from t group by id"""


def universe_lines(lines: Table, universe: Universe, unpaid: bool = False, in_view: InView = None) -> pd.DataFrame:
    """The provider's lines, each with its unit's `id` and, unless it is within the audit, why it is `left_out`."""
    assert (in_view is not None) == bool(universe.filters)
    own = lines.query(PROVIDERS_LINES, [universe.provider_id])
    if own.empty:
        raise InputError(f"Provider {universe.provider_id} has no rows in this file.")
    own["id"] = own[IDS[universe.unit][0]]
    rules = _exclusions(own, universe, in_view)
    within = own[~np.any(list(rules.values()), axis=0)]
    _require_line_payments(within, universe)
    # A reversal is netted against its own claim or patient before deciding whether that was paid.
    totals = Table(within[["id", "paid"]]).query(f"select id, round({PAID}, 2)::double as paid from t group by id")
    if not unpaid:
        rules["Nothing paid"] = own["id"].isin(totals.loc[totals["paid"] == 0, "id"])
    rules["Negative payment"] = own["id"].isin(totals.loc[totals["paid"] < 0, "id"])
    first_rule = np.select(list(rules.values()), list(range(len(rules))), default=-1)
    return own.assign(left_out=pd.Categorical.from_codes(first_rule, pd.Index(rules)))


def _require_line_payments(own: pd.DataFrame, universe: Universe) -> None:
    if (universe.codes or universe.unit == "line") and own["claim_total"].any():
        raise InputError(
            f"The files give no payment for {plural(own['claim_total'].sum(), 'line')} in this audit, only the total "
            f"of the whole claim, so it cannot be {'limited to codes' if universe.codes else 'a sample of lines'}. "
            "Audit whole claims, or add an extract with each line's own payment."
        )


def universe_units(
    lines: Table, universe: Universe, set_aside: Sequence[Step] = (), unpaid: bool = False, in_view: InView = None
) -> tuple[pd.DataFrame, tuple[Step, ...]]:
    """A row for each unit, with `id`, `paid` and what a reviewer needs to find it; and where all other rows went.

    `set_aside` is what the file held that never became `lines`.
    """
    own = universe_lines(lines, universe, unpaid, in_view)
    steps = [_step(str(label), left_out) for label, left_out in own.groupby("left_out", observed=True)]
    own = own[own["left_out"].isna()].drop(columns="left_out")
    if not (own["paid"] > 0).any():
        causes = listing(f"{step.label.lower()} ({plural(step.rows, 'row')})" for step in steps if step.rows)
        raise InputError(f"No paid {universe.unit} is left to sample. Left out: {causes}.")
    units = Table(own).query(UNITS_OF_LINES)
    others = _step("Other providers", lines, "provider_id is distinct from ?", universe.provider_id)
    parts = [step for step in (*set_aside, others, *steps) if step.rows]
    parts.append(_step("In the universe", own))
    whole = Step("In the file", sum(step.rows for step in parts), round(math.fsum(step.paid or 0 for step in parts), 2))
    repeats_id = [universe.unit] if universe.unit in units and units[universe.unit].equals(units["id"]) else []
    return units.drop(columns=repeats_id).dropna(axis=1, how="all"), (whole, *parts)


def left_out_lines(lines: Table, universe: Universe, unpaid: bool = False, in_view: InView = None) -> pd.DataFrame:
    """The provider's lines outside the audit, in an order that does not depend on the file's."""
    own = universe_lines(lines, universe, unpaid, in_view).dropna(subset="left_out").astype({"left_out": "str"})
    shown = ["left_out", "claim_id", "line_number", "beneficiary_id", "service_date", "code", "paid"]
    return own[shown].sort_values(shown, ignore_index=True)


def period_of(units: pd.DataFrame) -> Period | None:
    """From the rows that `universe_units` gives. None where they have no dates."""
    if "first_date" not in units:
        return None
    return Period(
        date.fromisoformat(units["first_date"].dropna().min()), date.fromisoformat(units["last_date"].dropna().max())
    )


def paid_ranges(rules: Rules) -> list[str]:
    """Strata by amount paid as an auditor writes them, such as "Paid under $42.50"."""
    if rules.variables != ["paid"]:
        return rules.describe()
    cuts = sorted(split.threshold for _, _, split in rules.splits() if split.threshold is not None)
    ranges = pairwise([None, *cuts, None])
    return [f"Paid {between(low, high, lambda cut: dollars(cut, cents=cut % 1 != 0))}" for low, high in ranges]


def _exclusions(lines: pd.DataFrame, universe: Universe, in_view: InView) -> dict[str, pd.Series]:
    """Which lines each rule leaves out. A line is counted under the first rule that takes it."""
    rules = {}
    if universe.start or universe.end:
        days = lines["service_date"]
        rules["No date of service"] = days.isna()
        rules["Outside the dates"] = (days < pd.Timestamp(universe.start)) | (days > pd.Timestamp(universe.end))
        straddling = lines["claim"].isin(lines.loc[rules["Outside the dates"], "claim"].dropna())
        if not universe.codes and universe.unit != "line":
            rules["Paid as a whole, and partly outside the dates"] = straddling & lines["claim_total"]
    if universe.codes:
        rules["Other codes"] = ~lines["code"].str.upper().isin([code.upper() for code in universe.codes])
    if in_view is not None:
        rules["Outside the view"] = outside = _outside(lines, in_view)
        split = lines["claim"].isin(lines.loc[outside, "claim"].dropna())
        rules["Paid as a whole, and partly outside the view"] = split & lines["claim_total"]
    if universe.unit == "line":
        rules["Paid for the claim, and for none of its lines"] = lines["remainder"]
    rules[f"No {universe.unit} id"] = lines["id"].isna()
    for unit, ids in universe.audited.items():
        rules[f"Already audited {unit}s"] = lines[list(IDS[unit])].isin(ids).any(axis=1)
    return rules


def _outside(lines: pd.DataFrame, in_view: Collection[int]) -> pd.Series:
    """A refund stays with the line that it corrects, or a view of large payments would overstate what was paid."""
    inside = lines["line_id"].isin(in_view)
    corrects_one = inside.groupby([lines["claim"], lines["code"]], dropna=False).transform("any")
    return ~(inside | (corrects_one & lines["claim"].notna() & (lines["paid"] < 0)))


def _step(label: str, lines: Table | pd.DataFrame, condition: str = "true", *values: str) -> Step:
    table = lines if isinstance(lines, Table) else Table(lines[["paid"]])
    totals = table.query(f"select count(*), {PAID} from t where {condition}", values)
    return Step(label, int(totals.iloc[0, 0]), float(totals.iloc[0, 1]))
