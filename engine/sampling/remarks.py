"""What a reader should know beside an appraisal's figures."""

from collections.abc import Iterator

from engine.core.words import count, dollars, percent, plural
from engine.sampling.estimates import Estimator, Values
from engine.sampling.programmes import OURS
from engine.sampling.projection import HALF_A_CENT, METHOD, METHODS, TWO_STAGE_METHOD, Projection

HELD = (
    "Results have fallen since an earlier review. Worked afresh the limit would be higher, because the results now "
    "vary less. The earlier, lower figure stands, with its cross-check: winning an appeal never raises the demand."
)


def on_the_limits(projection: Projection) -> Iterator[str]:
    unit, programme, paid = projection.unit, projection.programme, projection.universe_paid
    if programme != OURS:
        yield f"{programme.label} apply. {programme.rules}"
    if projection.census:
        return
    if projection.method == TWO_STAGE_METHOD:
        yield (
            "Units were drawn in groups, so the lower limit is the conventional one. It can ask too much when few "
            "groups were drawn and nearly all of their units are wrong."
        )
    elif projection.method != METHOD:
        yield f"This figure was recorded with {METHODS[projection.method]}. It stands as it was recorded."
    if not projection.errors:
        yield (
            "A sample with no errors does not show that there are none. The upper limit allows for as many "
            f"{unit}s as the sample could have missed, each wholly wrong and as large as the largest reviewed "
            "in its stratum."
        )
    elif not projection.extrapolated:
        yield (
            f"The lower limit adds nothing to what the sample itself shows, with {plural(projection.errors, 'error')}. "
            "Rely on the reviewed amounts alone, or review more."
        )
    elif projection.demand == paid:
        yield "The calculated figure is more than was paid in all, so the demand is the amount paid."
    else:
        yield from _on_the_cross_check(projection)
    if paid is None and projection.extrapolated:
        yield "What the universe was paid is not known here. Give it, so that no more is demanded than was paid."
    if paid is not None and projection.estimate > paid + HALF_A_CENT:
        yield f"The estimate exceeds the {dollars(paid)} paid, as the sampled {unit}s ran large."


def _on_the_cross_check(projection: Projection) -> Iterator[str]:
    other, gap = projection.cross_check, projection.cross_check - projection.demand
    if projection.programme.figure != "recommended":
        yield f"As a cross-check, the recommended {projection.programme.level} lower limit is {dollars(other)}."
    elif gap >= 1:
        yield (
            f"The recommended limit is {dollars(gap)} ({percent(gap / other, 1)}) below the conventional one, "
            f"{dollars(other)}. That one trusts the spread seen in the sample, and asks too much when a sample "
            f"happens to miss the {projection.unit}s that were paid correctly or too little."
        )


def on_the_review(projection: Projection, estimator: Estimator, overpaid: Values, missing: Values) -> Iterator[str]:
    unit = projection.unit
    if projection.underpayments > projection.errors and projection.found < 0:
        yield (
            f"Check that paid and audited are not swapped: audited is the larger in {count(projection.underpayments)} "
            f"rows and the smaller in {count(projection.errors)}, so the result is a net underpayment."
        )
    if projection.underpayments and projection.programme.underpayments == "net":
        yield (
            f"Underpayments of {dollars(-overpaid[overpaid < 0].sum(), cents=True)} on "
            f"{plural(projection.underpayments, unit)} count in the provider's favour."
        )
    if projection.missing_records:
        yield (
            f"No record was supplied for {plural(projection.missing_records, unit)}. Counted as overpaid in full, "
            f"they make up {dollars(estimator.total(overpaid * missing).value)} of the estimate."
        )
