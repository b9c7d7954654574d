"""What the Appraise page shows of an audit, and of a survey."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.casework.reviews import Review
from engine.core.words import count, percent, plural
from engine.figures.samples import overpayment_limits, survey_estimates
from engine.sampling.appraisal import LEVELS, Appraisal
from engine.sampling.survey import Survey
from pages.widgets import chart, heading, notes, plain, table
from pages.widgets.display import Columns, Kind

SIZES: Columns = {"stratum": "Stratum", "universe_size": ("Universe", "count"), "sample_size": ("Sample", "count")}


def audit_results(review: Review, top: DeltaGenerator) -> Appraisal:
    appraisal = _appraised(review.rows.to_csv(), review.manifest.key if review.manifest else None, review)
    finding = appraisal.finding
    how_to_read = (
        "A lower limit gives the provider the benefit of the sample's uncertainty: "
        "at least nine samples in ten give one that is below the true overpayment."
    )
    if finding.census:
        how_to_read = "Nothing is extrapolated, so there is no sampling error."
    elif not finding.errors:
        how_to_read = "The upper limit is the most that a sample of this size could plausibly have missed."
    with top:
        heading(finding.sentence, how_to_read)
    if not finding.census:
        chart(overpayment_limits(finding))
        st.markdown(
            plain(
                f"Overpaid: {count(finding.errors)} of the {plural(finding.sample_size, finding.unit)} reviewed. "
                f"That points to {percent(finding.error_rate, 1)} of the universe (90% interval "
                f"{percent(finding.error_rate_lower_90, 1)} to {percent(finding.error_rate_upper_90, 1)})."
            )
        )
    notes(appraisal.notes)
    if finding.errors or finding.underpayments:
        by_stratum = appraisal.amounts[appraisal.amounts["measure"] == "Overpayment"]
        columns: Columns = {
            "sample_total": ("Found", "cents"),
            "mean": ("Mean", "cents"),
            "estimate": ("Estimate", "dollars"),
            "standard_error": ("Standard error", "dollars"),
            "lower_80": ("Conventional lower limit", "dollars"),
        }
        table(by_stratum, "overpayment", {**SIZES, **columns})
    return appraisal


def audit_details(appraisal: Appraisal) -> None:
    with st.expander("The figures as RAT-STATS lays them out", on_change="rerun") as section:
        if not section.open:
            return
        amounts, rates, ratios = st.tabs(["Amounts", "Error rates", "Other estimators"])
        with amounts:
            st.caption("Limits are conventional and two-sided. The lower one at 80% is the one-sided 90% limit.")
            table(appraisal.amounts, "variable-appraisal", _amount_columns())
        with rates:
            st.caption("Limits on the number overpaid are exact within a stratum, and approximate across strata.")
            table(appraisal.rates, "attribute-appraisal", _rate_columns())
        with ratios:
            st.caption("Ratio estimators also use what the universe was paid. They are a check on the one used.")
            money = {
                "estimate": "Estimate",
                "standard_error": "Standard error",
                "lower_90": "90% from",
                "upper_90": "to",
            }
            table(appraisal.cross_checks, "estimators", {"estimator": "Estimator", **_as("dollars", money)})


def survey_results(review: Review, top: DeltaGenerator) -> Survey:
    if not review.questions:
        st.info("This sample has no results yet. Fill in its outcome column, and open it again.")
        st.stop()
    with st.container(horizontal=True):
        outcome = st.selectbox("Outcome", review.questions)
        groups = [name for name in ("stratum", *review.questions) if name != outcome]
        by = st.selectbox("For each", groups, None, placeholder="No subgroups")
    survey = review.survey(outcome, by)
    with top:
        heading(survey.sentence, "A dot is the best estimate. The true value is likely to lie on its line.")
    chart(survey_estimates(survey))
    notes(survey.notes)
    middle = {"mean": "Share" if survey.categorical else "Mean", "mean_lower_95": "95% from", "mean_upper_95": "to"}
    totals = {"total": "Total", "lower_95": "Total from", "upper_95": "Total to"}
    columns: Columns = {
        "subgroup": "Group",
        **({"answer": "Answer"} if survey.categorical else {}),
        "respondents": ("Respondents", "count"),
        **_as("percent" if survey.categorical else "number", middle),
        **_as("count", totals),
    }
    table(survey.estimates, "estimates", columns)
    with st.expander("Response by stratum"):
        response: Columns = {
            "respondents": ("Answered", "count"),
            "response_rate": ("Response", "percent"),
            "weight": ("Each stands for", "number"),
        }
        table(survey.response, "response", {**SIZES, **response})
    return survey


@st.cache_resource(max_entries=16, show_spinner="Appraising…")
def _appraised(rows: str, sample: str | None, _review: Review) -> Appraisal:
    """Kept between clicks, since a sample of thousands takes seconds. The first two arguments name the review."""
    return _review.audit()


def _amount_columns() -> Columns:
    spread = {
        "mean": "Mean",
        "standard_deviation": "Standard deviation",
        "mean_standard_error": "Standard error (mean)",
    }
    columns = {"measure": "Amount", **SIZES, **_as("count", {"nonzero": "Not zero"}), **_as("cents", spread)}
    columns |= _as("dollars", {"standard_error": "Standard error (total)", "estimate": "Point estimate"})
    for level in LEVELS:
        columns |= _as("dollars", {f"{name}_{level}": f"{level}% {name}" for name in ("lower", "upper", "precision")})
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
        **_as("count", {"projected": "Projected", "standard_error": "Standard error", **limits}),
        **_as("percent", share),
    }


def _as(kind: Kind, labels: dict[str, str]) -> Columns:
    return {column: (label, kind) for column, label in labels.items()}
