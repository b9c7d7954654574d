"""What the Appraise page shows of an audit."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.casework.demands import Audit
from engine.casework.reviewed_sample import Review
from engine.core.words import count, percent, plural
from engine.figures.samples import overpayment_limits
from engine.sampling.appraisal import Appraisal
from engine.sampling.appraisal_tables import LEVELS
from engine.sampling.manifest import Manifest
from engine.sampling.projection import Projection
from pages.sections.appraise.units import units_table
from pages.widgets import chart, heading, notes, plain, table
from pages.widgets.display import Columns, Kind
from pages.widgets.memory import digest

SIZES: Columns = {"stratum": "Stratum", "universe_size": ("Universe", "count"), "sample_size": ("Sample", "count")}
ESTIMATE = {"estimate": "Estimate", "standard_error": "Standard error"}


def audit_results(review: Review, audit: Audit | None, top: DeltaGenerator) -> Appraisal:
    """The headline is the whole audit's, whichever of its samples is open."""
    appraisal = appraised(review)
    projection = audit.projection if audit and audit.projection else appraisal.projection
    with top:
        heading(audit.sentence if audit else projection.sentence, (audit and audit.story) or _how_to_read(projection))
    if not projection.census:
        chart(overpayment_limits(projection))
        st.markdown(plain(_rates(projection, appraisal)))
    if not (audit and audit.story) or review.manifest == audit.leading.manifest:
        notes(f"Of this sample alone: {note}" if audit and audit.story else note for note in appraisal.notes)
    return appraisal


def _how_to_read(projection: Projection) -> str:
    if projection.census:
        return "Nothing is extrapolated, so there is no sampling error."
    if not projection.errors:
        return "The upper limit is the most that a sample of this size could plausibly have missed."
    if projection.programme.figure == "estimate":
        return "A point estimate is about as likely to be too high as too low."
    return (
        "A lower limit gives the provider the benefit of the sample's uncertainty: "
        f"it is meant to be below the true overpayment in {projection.programme.level} of samples."
    )


def _rates(projection: Projection, appraisal: Appraisal) -> str:
    seen = percent(projection.errors / projection.sample_size, 1)
    why = "" if seen == percent(projection.error_rate, 1) else ", since some of them stand for more than others"
    rates = (
        f"Overpaid: {count(projection.errors)} of the {plural(projection.sample_size, projection.unit)} reviewed. "
        f"That points to {percent(projection.error_rate, 1)} of the universe (90% interval "
        f"{percent(projection.error_rate_lower_90, 1)} to {percent(projection.error_rate_upper_90, 1)}){why}."
    )
    if not appraisal.projection.underpayments or appraisal.gross_rate is None or appraisal.net_rate is None:
        return rates
    return (
        f"{rates} In this sample's universe, errors come to {percent(appraisal.net_rate, 1)} of the dollars paid "
        f"net, and {percent(appraisal.gross_rate, 1)} with underpayments added."
    )


def unit_results(review: Review, drawn_here: Manifest | None) -> None:
    columns: Columns = {
        "id": review.terms.unit.capitalize(),
        "stratum": "Stratum",
        **of_kind("cents", {"paid": "Paid", "audited": "Audited", "overpayment": "Overpaid"}),
        "reason": ("Reason", "long"),
        "corrected_code": "Corrected code",
        "note": "Note",
    }
    units_table(review.results.replace("", None), "results", columns, drawn_here, height=250)


def audit_details(appraisal: Appraisal) -> None:
    with st.expander("By stratum, and as RAT-STATS lays the figures out", on_change="rerun") as section:
        if not section.open:
            return
        strata, amounts, rates, ratios = st.tabs(["By stratum", "Amounts", "Error rates", "Other estimators"])
        with strata:
            found = of_kind("cents", {"sample_total": "Found", "mean": "Mean"})
            totals = {**ESTIMATE, "lower_80": "Conventional lower limit"}
            by_stratum = appraisal.amounts[appraisal.amounts["measure"] == "Overpayment"]
            table(by_stratum, "overpayment", {**SIZES, **found, **of_kind("dollars", totals)})
        with amounts:
            st.caption("Limits are conventional and two-sided. The lower one at 80% is the one-sided 90% limit.")
            table(appraisal.amounts, "variable-appraisal", _amount_columns())
        with rates:
            st.caption("Limits on the number overpaid are exact within a stratum, and approximate across strata.")
            table(appraisal.rates, "attribute-appraisal", _rate_columns())
        with ratios:
            st.caption("Ratio estimators also use what the universe was paid. They are a check on the one used.")
            money = {**ESTIMATE, "lower_90": "90% from", "upper_90": "to"}
            table(appraisal.cross_checks, "estimators", {"estimator": "Estimator", **of_kind("dollars", money)})


def appraised(review: Review) -> Appraisal:
    return _appraised(digest(review.rows.to_csv(), *(rows.to_csv() for rows in review.earlier), review.terms), review)


@st.cache_resource(max_entries=16, show_spinner="Appraising…")
def _appraised(name: str, _review: Review) -> Appraisal:
    """Kept between clicks, since a sample of thousands takes seconds. `name` stands for the review."""
    return _review.audit()


def _amount_columns() -> Columns:
    spread = {
        "mean": "Mean",
        "standard_deviation": "Standard deviation",
        "mean_standard_error": "Standard error (mean)",
    }
    columns = {"measure": "Amount", **SIZES, **of_kind("count", {"nonzero": "Not zero"}), **of_kind("cents", spread)}
    columns |= of_kind("dollars", {"standard_error": "Standard error (total)", "estimate": "Point estimate"})
    for level in LEVELS:
        columns |= of_kind(
            "dollars", {f"{name}_{level}": f"{level}% {name}" for name in ("lower", "upper", "precision")}
        )
        columns[f"precision_share_{level}"] = (f"{level}% precision, as a share", "percent")
        columns[f"t_or_z_{level}"] = (f"{level}% t or z", "number")
    return columns


def _rate_columns() -> Columns:
    limits = {f"{side}_{level}": f"{level}% {side}" for level in LEVELS for side in ("lower", "upper")}
    share = {"dollar_share": "Share of dollars", "dollar_share_lower_90": "90% from", "dollar_share_upper_90": "to"}
    return {
        **SIZES,
        "errors": ("Overpaid", "count"),
        "error_rate": ("Error rate", "percent"),
        **of_kind("count", {"projected": "Projected", "standard_error": "Standard error", **limits}),
        **of_kind("percent", share),
    }


def of_kind(kind: Kind, labels: dict[str, str]) -> Columns:
    return {column: (label, kind) for column, label in labels.items()}
