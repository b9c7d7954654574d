"""What a reviewed audit sample says about the overpayment in its universe."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from engine.core.words import dollars
from engine.errors import InputError
from engine.sampling import remarks
from engine.sampling.appraisal_tables import amounts_table, cross_checks_table, rates_table
from engine.sampling.attributes import share_limits
from engine.sampling.estimates import Estimator, Values
from engine.sampling.limits import (
    conventional_lower_limit,
    conventional_lower_limits,
    recommended_lower_limits,
    upper_limit_without_errors,
)
from engine.sampling.programmes import OURS, Programme
from engine.sampling.projection import HALF_A_CENT, METHOD, TWO_STAGE_METHOD, Projection


@dataclass(frozen=True)
class Terms:
    """What is known beside the reviewed rows."""

    unit: str = "item"
    programme: Programme = OURS
    known_paid: Mapping[str, float] = field(default_factory=dict)  # by stratum
    universe_paid: float | None = None
    earlier: Sequence[Values] = ()  # these rows' overpayments in each earlier review, oldest first; NaN where absent
    recorded: Projection | None = None  # for the last of those


@dataclass(frozen=True)
class Appraisal:
    projection: Projection
    notes: tuple[str, ...]
    amounts: pd.DataFrame  # RAT-STATS's variable appraisal
    rates: pd.DataFrame  # its attribute appraisal, and the share of dollars overpaid
    cross_checks: pd.DataFrame  # ratio estimates, where the universe's payments are known
    gross_estimate: float  # overpayments and underpayments added
    gross_rate: float | None  # as a share of the dollars paid
    net_rate: float | None
    held: bool  # whether an earlier review keeps the figure down

    @property
    def precision(self) -> float | None:
        """The margin at two-sided 90% confidence, as a share of the estimate."""
        share = self.amounts.loc[self.amounts["measure"] == "Overpayment", "precision_share_90"].iloc[-1]
        return None if math.isnan(share) else float(share)

    def summary(self) -> dict[str, object]:
        """As commands print it."""
        gross = {"gross_estimate": self.gross_estimate, "gross_rate": self.gross_rate, "net_rate": self.net_rate}
        return self.projection.summary() | gross | {"precision_90": self.precision}


def overpayments(review: pd.DataFrame) -> Values:
    return np.round((review["paid"] - review["audited"]).to_numpy(float), 6)  # 10.1 - 10 is a dime


def appraise(review: pd.DataFrame, terms: Terms | None = None, estimator: Estimator | None = None) -> Appraisal:
    """From `stratum, stratum_size, paid, audited` and, optionally, `missing_record`."""
    terms, estimator = terms or Terms(), estimator or Estimator.of(review)
    paid, audited, overpaid = review["paid"].to_numpy(float), review["audited"].to_numpy(float), overpayments(review)
    missing = review["missing_record"].to_numpy(bool) if "missing_record" in review else np.zeros(len(paid), bool)
    _check_universe_paid(terms.universe_paid, paid)
    wrong = (overpaid >= HALF_A_CENT).astype(float)
    total = estimator.total(overpaid)
    ours = _figures(estimator, overpaid, paid, replace(terms, programme=OURS))
    asked = ours if terms.programme == OURS else _figures(estimator, overpaid, paid, terms)
    # One small error must not bring the upper limit below what no error at all would give.
    upper = max(total.interval(0.8)[1], upper_limit_without_errors(estimator, paid))
    fewest, most = share_limits(estimator, wrong, np.ones(len(paid)), 0.9)
    afresh = Projection(
        estimate=total.value,
        standard_error=total.standard_error,
        conventional_lower_90=conventional_lower_limit(estimator, overpaid),
        lower_90=ours.figure,
        upper_90=upper if terms.universe_paid is None else min(upper, terms.universe_paid),
        found=ours.proven,
        errors=int(wrong.sum()),
        underpayments=int((overpaid <= -HALF_A_CENT).sum()),
        missing_records=int(missing.sum()),
        error_rate=estimator.mean(wrong).value,
        error_rate_lower_90=fewest,
        error_rate_upper_90=most,
        sample_size=len(review),
        universe_size=estimator.universe_size,
        universe_paid=terms.universe_paid,
        unit=terms.unit,
        method=TWO_STAGE_METHOD if estimator.clustered else METHOD,
        programme=terms.programme,
        demand=max(asked.figure, asked.proven),
        cross_check=asked.cross_check,
        proven=asked.proven,
    )
    projection = _no_higher_than_recorded(afresh, overpaid, terms)
    notes = [remarks.HELD] if asked.held else []
    notes += [*remarks.on_the_limits(projection), *remarks.on_the_review(projection, estimator, overpaid, missing)]
    gross_rate, net_rate = (estimator.ratio(errors, paid).value for errors in (np.abs(overpaid), overpaid))
    return Appraisal(
        projection,
        tuple(notes),
        amounts_table(estimator, {"Overpayment": overpaid, "Paid": paid, "Audited": audited}),
        rates_table(estimator, wrong, overpaid, paid),
        cross_checks_table(estimator, overpaid, paid, terms.known_paid),
        gross_estimate=estimator.total(np.abs(overpaid)).value,
        gross_rate=None if math.isnan(gross_rate) else gross_rate,
        net_rate=None if math.isnan(net_rate) else net_rate,
        held=asked.held,
    )


@dataclass(frozen=True)
class _Figures:
    figure: float  # the one that the programme names
    cross_check: float
    proven: float
    held: bool  # whether an earlier review keeps it down


def _figures(estimator: Estimator, overpaid: Values, paid: Values, terms: Terms) -> _Figures:
    """A limit can rise when a large result is overturned, since the spread falls with it.

    So it is also worked with each result at its highest since each earlier review, and the lowest limit stands.
    """
    programme, risk = terms.programme, round(1 - terms.programme.confidence, 9)
    reviews = programme.counted(np.array([overpaid, *reversed(terms.earlier)]))
    counted, highest = reviews[0], np.fmax.accumulate(reviews)
    netted = paid if programme.underpayments == "net" else None
    # One at a time, so that each comes to the cent that it came to when it was the latest.
    distinct = [counted, *(row for row in np.unique(highest, axis=0) if (row != counted).any())]
    candidates = {
        "recommended": [recommended_lower_limits(estimator, row[None], netted, risk)[0] for row in distinct],
        "conventional": list(conventional_lower_limits(estimator, np.array(distinct), risk)),
        "estimate": [round(estimator.total(counted).value, 2)],
    }
    # No unit is overpaid by more than its payment, and the reviewed ones by no more than was found.
    ceiling = math.inf
    if terms.universe_paid is not None and programme.recovers:
        ceiling = round(terms.universe_paid - math.fsum(paid - counted), 2)

    def within_bounds(figure: float) -> float:
        return float(max(min(figure, ceiling), 0.0))

    own = candidates[programme.figure]
    other = candidates["conventional" if programme.figure == "recommended" else "recommended"]
    figure, afresh = within_bounds(min(own)), within_bounds(own[0])
    return _Figures(figure, within_bounds(min(other)), round(math.fsum(counted), 2), held=figure < afresh)


def _no_higher_than_recorded(projection: Projection, overpaid: Values, terms: Terms) -> Projection:
    """A figure that another method gave stands while its results do, and is not passed when they fall."""
    recorded = terms.recorded
    if not (recorded and recorded.sample_size == projection.sample_size and (overpaid <= terms.earlier[-1]).all()):
        return projection
    if (overpaid < terms.earlier[-1]).any() and projection.lower_90 <= recorded.lower_90:
        return projection
    projection = replace(projection, lower_90=recorded.lower_90, method=recorded.method)
    if projection.programme != OURS:
        return projection
    return replace(projection, demand=max(recorded.lower_90, projection.found, 0.0))


def _check_universe_paid(universe_paid: float | None, paid: Values) -> None:
    if universe_paid is not None and not math.fsum(paid) - HALF_A_CENT <= universe_paid < math.inf:
        raise InputError(
            f"What the universe was paid must be an amount of at least {dollars(math.fsum(paid), cents=True)}, "
            "which the sample alone was paid."
        )
