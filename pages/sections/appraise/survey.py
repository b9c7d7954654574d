"""What the Appraise page shows of a survey."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.casework.reviewed_sample import Review
from engine.figures.samples import survey_estimates
from engine.sampling.blanks import MEANINGS
from engine.sampling.survey import Survey
from pages.sections.appraise.groups import RELIANCE, with_reliance
from pages.sections.appraise.results import SIZES, of_kind
from pages.widgets import chart, heading, in_address, notes, table
from pages.widgets.display import Columns


def survey_results(review: Review, top: DeltaGenerator) -> Survey:
    if not review.questions:
        st.info("This sample has no results yet. Fill in its outcome column, and open it again.")
        st.stop()
    with st.container(horizontal=True):
        questions = review.questions
        outcome = st.selectbox("Outcome", questions, **in_address("outcome", questions[0], among=questions))
        groups = [name for name in review.groupings if name != outcome]
        by = st.selectbox("For each", groups, None, placeholder="No subgroups", **in_address("by", None, among=groups))
        blank = "auto"
        if review.rows[outcome].isna().any():
            shown = in_address("blank", blank, among=MEANINGS)
            blank = st.selectbox("A blank means", list(MEANINGS), format_func=MEANINGS.__getitem__, **shown)
    survey = review.survey(outcome, by, blank)
    with top:
        heading(survey.sentence, "A dot is the best estimate. The true value is likely to lie on its line.")
    chart(survey_estimates(survey))
    notes(survey.notes)
    middle = {"mean": "Share" if survey.shares else "Mean", "mean_lower_95": "95% from", "mean_upper_95": "to"}
    totals = {"total": "Total", "lower_95": "Total from", "upper_95": "Total to"}
    columns: Columns = {
        "subgroup": "Group",
        **({"answer": "Answer"} if survey.categorical else {}),
        "respondents": ("Respondents", "count"),
        **of_kind("percent" if survey.shares else "number", middle),
        **of_kind("count", totals),
        **RELIANCE,
    }
    table(with_reliance(survey.estimates), "estimates", columns)
    with st.expander("Response by stratum"):
        response: Columns = {
            "respondents": ("Answered", "count"),
            "response_rate": ("Response", "percent"),
            "weight": ("Each stands for", "number"),
        }
        table(survey.response, "response", {**SIZES, **response})
    return survey
