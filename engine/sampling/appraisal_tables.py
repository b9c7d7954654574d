"""An appraisal's tables, stratum by stratum, with the lines that RAT-STATS prints."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from engine.sampling.attributes import count_limits, projected_count, share_limits
from engine.sampling.estimates import Estimate, Estimator, Values

LEVELS = (80, 90, 95)  # RAT-STATS's two-sided confidence levels
OVERALL = "Overall"


def amounts_table(estimator: Estimator, measures: Mapping[str, Values]) -> pd.DataFrame:
    """The variable appraisal: a row for each measure in each stratum, and overall."""
    parts = _parts(estimator)
    return pd.DataFrame(
        {"measure": measure, "stratum": name, **_amounts(part, values)}
        for measure, values in measures.items()
        for name, part in parts
    )


def rates_table(estimator: Estimator, wrong: Values, overpaid: Values, paid: Values) -> pd.DataFrame:
    """The attribute appraisal, and the share of dollars overpaid."""
    return pd.DataFrame({"stratum": name, **_rates(part, wrong, overpaid, paid)} for name, part in _parts(estimator))


def cross_checks_table(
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


def _parts(estimator: Estimator) -> list[tuple[str, Estimator]]:
    strata = estimator.each_stratum() if len(estimator.strata) > 1 else ()
    return [*strata, (OVERALL, estimator)]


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
    total, mean, alone = estimator.total(values), estimator.mean(values), estimator.is_simple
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
    total, alone = estimator.total(wrong), estimator.is_simple
    row = {
        "universe_size": universe,
        "sample_size": sample,
        "errors": errors,
        "error_rate": estimator.mean(wrong).value,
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
