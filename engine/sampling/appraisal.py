"""What a reviewed audit sample says about the overpayment in its universe."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.core.words import count, dollars, percent, plural
from engine.sampling.attributes import count_limits, projected_count, share_limits
from engine.sampling.estimates import Estimate, Estimator, Values
from engine.sampling.limits import conventional_lower_limit, recommended_lower_limits, upper_limit_without_errors

LEVELS = (80, 90, 95)  # RAT-STATS's two-sided confidence levels
OVERALL = "Overall"
HALF_A_CENT = 0.005


@dataclass(frozen=True)
class Finding:
    """The headline figures. Limits on dollars are one-sided; those on the error rate are two-sided."""

    estimate: float
    standard_error: float
    conventional_lower_90: float
    lower_90: float
    upper_90: float
    found: float  # the net overpayment in the sample itself
    errors: int
    underpayments: int
    missing_records: int
    error_rate: float
    error_rate_lower_90: float
    error_rate_upper_90: float
    sample_size: int
    universe_size: int
    universe_paid: float | None
    unit: str

    @property
    def census(self) -> bool:
        return self.sample_size == self.universe_size

    @property
    def sentence(self) -> str:
        universe = plural(self.universe_size, self.unit)
        if self.census:
            return f"All {universe} were reviewed, and the net overpayment is {dollars(self.found, cents=True)}."
        if not self.errors:
            return (
                f"No overpayment was found in {plural(self.sample_size, self.unit)}. With 90% confidence, "
                f"the {universe} were overpaid by no more than {dollars(self.upper_90)}."
            )
        if self.lower_90 <= max(self.found, 0):
            return (
                f"The sample itself shows a net overpayment of {dollars(self.found)}, and is too uncertain to "
                f"support more. The best estimate for all {universe} is {dollars(self.estimate)}."
            )
        return (
            f"With 90% confidence, the {universe} were overpaid by at least {dollars(self.lower_90, cents=True)}. "
            f"The best estimate is {dollars(self.estimate)}."
        )


@dataclass(frozen=True)
class Appraisal:
    finding: Finding
    notes: tuple[str, ...]
    amounts: pd.DataFrame  # RAT-STATS's variable appraisal
    rates: pd.DataFrame  # its attribute appraisal, and the share of dollars overpaid
    cross_checks: pd.DataFrame  # ratio estimates, where the universe's payments are known


def appraise(review: pd.DataFrame, known_paid: Mapping[str, float] | None = None, unit: str = "item") -> Appraisal:
    """From `stratum, stratum_size, paid, audited` and, optionally, `missing_record`.

    `known_paid` is what each stratum of the universe was paid, where a manifest says.
    """
    estimator = Estimator.of(review)
    paid, audited = review["paid"].to_numpy(float), review["audited"].to_numpy(float)
    missing = review["missing_record"].to_numpy(bool) if "missing_record" in review else np.zeros(len(paid), bool)
    overpaid = np.round(paid - audited, 6)  # 10.1 - 10 is a dime
    wrong = (overpaid >= HALF_A_CENT).astype(float)
    total = estimator.total(overpaid)
    universe_paid = round(math.fsum(known_paid.values()), 2) if known_paid else None
    lower = float(recommended_lower_limits(estimator, overpaid[None, :])[0])
    # One small error must not bring the upper limit below what no error at all would give.
    upper = max(total.interval(0.8)[1], upper_limit_without_errors(estimator, paid))
    fewest, most = share_limits(estimator, wrong, np.ones(len(paid)), 0.9)
    finding = Finding(
        estimate=total.value,
        standard_error=total.standard_error,
        conventional_lower_90=conventional_lower_limit(estimator, overpaid),
        lower_90=lower if universe_paid is None else min(lower, universe_paid),
        upper_90=upper if universe_paid is None else min(upper, universe_paid),
        found=round(math.fsum(overpaid), 2),
        errors=int(wrong.sum()),
        underpayments=int((overpaid <= -HALF_A_CENT).sum()),
        missing_records=int(missing.sum()),
        error_rate=estimator.mean(wrong).value,
        error_rate_lower_90=fewest,
        error_rate_upper_90=most,
        sample_size=len(review),
        universe_size=estimator.universe_size,
        universe_paid=universe_paid,
        unit=unit,
    )
    parts = [*(estimator.each_stratum() if len(estimator.strata) > 1 else ()), (OVERALL, estimator)]
    measures = {"Overpayment": overpaid, "Paid": paid, "Audited": audited}
    return Appraisal(
        finding,
        (*_on_the_limits(finding), *_on_the_review(finding, estimator, overpaid, missing)),
        pd.DataFrame(
            {"measure": measure, "stratum": name, **_amounts(part, values)}
            for measure, values in measures.items()
            for name, part in parts
        ),
        pd.DataFrame({"stratum": name, **_rates(part, wrong, overpaid, paid)} for name, part in parts),
        _cross_checks(estimator, overpaid, paid, known_paid),
    )


def limit_columns(estimate: Estimate) -> dict[str, float]:
    """RAT-STATS's lines for each confidence level."""
    columns: dict[str, float] = {}
    for level in LEVELS:
        lower, upper = estimate.interval(level / 100)
        margin = (upper - lower) / 2
        columns |= {
            f"lower_{level}": lower,
            f"upper_{level}": upper,
            f"precision_{level}": margin,
            f"precision_share_{level}": margin / abs(estimate.value) if estimate.value else math.nan,
            f"t_or_z_{level}": estimate.critical_value(level / 100),
        }
    return columns


def _amounts(estimator: Estimator, values: Values) -> dict[str, float]:
    total, mean = estimator.total(values), estimator.mean(values)
    alone = len(estimator.strata) == 1
    return {
        "universe_size": estimator.universe_size,
        "sample_size": estimator.sample_size,
        "nonzero": int(np.count_nonzero(values[estimator.rows])),
        "sample_total": math.fsum(values[estimator.rows]),
        "mean": mean.value,
        "standard_deviation": math.sqrt(estimator.strata[0].spread(values)) if alone else math.nan,
        "mean_standard_error": mean.standard_error,
        "standard_error": total.standard_error,
        "estimate": total.value,
        **limit_columns(total),
    }


def _rates(estimator: Estimator, wrong: Values, overpaid: Values, paid: Values) -> dict[str, float]:
    universe, sample, errors = estimator.universe_size, estimator.sample_size, int(wrong[estimator.rows].sum())
    total, alone = estimator.total(wrong), len(estimator.strata) == 1
    row = {
        "universe_size": universe,
        "sample_size": sample,
        "errors": errors,
        "error_rate": total.value / universe,
        "projected": projected_count(universe, sample, errors) if alone else round(total.value),
        "standard_error": total.standard_error,
    }
    for level in LEVELS:
        if alone:
            fewest, most = count_limits(universe, sample, errors, level / 100)
        else:
            low, high = share_limits(estimator, wrong, np.ones(len(wrong)), level / 100)
            fewest, most = math.floor(round(low * universe, 6)), math.ceil(round(high * universe, 6))
        row |= {f"lower_{level}": fewest, f"upper_{level}": most}
    share = estimator.ratio(overpaid, paid)
    # With no error there is no spread to measure, and "0% to 0%" would claim certainty.
    low, high = share.interval(0.9) if errors or sample == universe else (math.nan, math.nan)
    return row | {"dollar_share": share.value, "dollar_share_lower_90": low, "dollar_share_upper_90": min(high, 1.0)}


def _cross_checks(
    estimator: Estimator, overpaid: Values, paid: Values, known: Mapping[str, float] | None
) -> pd.DataFrame:
    estimates = {"Mean per unit (the one used)": estimator.total(overpaid)}
    if known:
        estimates["Combined ratio"] = estimator.combined_ratio_total(overpaid, paid, known)
        estimates["Separate ratios"] = estimator.separate_ratio_total(overpaid, paid, known)
    return pd.DataFrame(
        [(name, each.value, each.standard_error, *each.interval(0.9)) for name, each in estimates.items()],
        columns=["estimator", "estimate", "standard_error", "lower_90", "upper_90"],
    )


def _on_the_limits(finding: Finding) -> Iterator[str]:
    unit, gap = finding.unit, finding.conventional_lower_90 - finding.lower_90
    if finding.census:
        return
    if not finding.errors:
        yield (
            "A sample with no errors does not show that there are none. The upper limit allows for as many "
            f"{unit}s as the sample could have missed, each wholly wrong and as large as the largest reviewed "
            "in its stratum."
        )
    elif finding.lower_90 <= max(finding.found, 0):
        yield (
            f"The lower limit adds nothing to what the sample itself shows, with {plural(finding.errors, 'error')}. "
            "Rely on the reviewed amounts alone, or review more."
        )
    elif finding.lower_90 == finding.universe_paid:
        yield "The calculated limit is more than was paid in all, so the recommended limit is the amount paid."
    elif gap >= 1:
        yield (
            f"The recommended limit is {dollars(gap)} ({percent(gap / finding.conventional_lower_90, 1)}) below the "
            "conventional one. The conventional limit trusts the spread seen in the sample, and asks too much when "
            f"a sample happens to miss correctly paid {unit}s. The recommended limit allows for them, "
            "and the fewer were reviewed in a stratum, the more it allows."
        )
    if finding.universe_paid is not None and finding.estimate > finding.universe_paid + HALF_A_CENT:
        yield f"The estimate exceeds the {dollars(finding.universe_paid)} paid, as the sampled {unit}s ran large."


def _on_the_review(finding: Finding, estimator: Estimator, overpaid: Values, missing: Values) -> Iterator[str]:
    unit = finding.unit
    if finding.underpayments > finding.errors and finding.found < 0:
        yield (
            f"Check that paid and audited are not swapped: audited is the larger in {count(finding.underpayments)} "
            f"rows and the smaller in {count(finding.errors)}, so the result is a net underpayment."
        )
    if finding.underpayments:
        yield (
            f"Underpayments of {dollars(-overpaid[overpaid < 0].sum(), cents=True)} on "
            f"{plural(finding.underpayments, unit)} count in the provider's favour."
        )
    if finding.missing_records:
        yield (
            f"No record was supplied for {plural(finding.missing_records, unit)}. Counted as overpaid in full, "
            f"they make up {dollars(estimator.total(overpaid * missing).value)} of the estimate."
        )
