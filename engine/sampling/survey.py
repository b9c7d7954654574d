"""What a survey's answers say about the whole frame and its subgroups."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from engine.core.words import count, listing, number, percent, plural
from engine.errors import InputError
from engine.sampling.blanks import NOT_APPLICABLE, OUT_OF_SCOPE, not_applicable
from engine.sampling.columns import is_numeric, labels, one_spelling
from engine.sampling.estimates import Estimator, Values
from engine.sampling.sample_designs import sample_design_of
from engine.sampling.subgroups import EVERYONE, Subgroup, distinct, group_labels, members, too_small_notes
from engine.sampling.weights import final_weights

MOST_ANSWERS = 20
PARTIAL = " (strata that answered)"


@dataclass(frozen=True)
class Survey:
    outcome: str
    estimates: pd.DataFrame  # a row for everyone, then each subgroup; for a category, one for each answer
    response: pd.DataFrame  # a row for each stratum
    sentence: str
    notes: tuple[str, ...]
    weights: pd.DataFrame  # a row for each unit that counts, as `final_weights` gives
    shares: bool  # whether each `mean` is a share: the outcome is a category, or all 0 and 1

    @property
    def categorical(self) -> bool:
        return bool((self.estimates["answer"] != "").any())


def appraise_survey(
    sample: pd.DataFrame,
    outcome: str,
    by: str | None = None,
    unit: str = "unit",
    asked: Estimator | None = None,
    blank_means: str = "auto",
    questions: Sequence[str] = (),
) -> Survey:
    """From `stratum, stratum_size` and an outcome that is blank where a unit did not answer, or had no need to.

    `questions` are the other columns that came back, which may say which of the two it was.
    """
    asked = asked or sample_design_of(sample.columns).appraise(sample)
    answers, marked = _answers(sample[outcome])
    answered = (labels(answers) != "").to_numpy()
    if not answered.any():
        raise InputError(f"'{outcome}' is blank in every row.")
    others = [name for name in dict.fromkeys([by, *questions]) if name and name in sample and name != outcome]
    others = [name for name in others if name != "stratum"]
    skipped = np.zeros(len(sample), bool)
    skipped[~marked], told = not_applicable(sample[~marked], ~answered[~marked], others, by, blank_means)
    # A unit that the question passes by still stands for others like it, with nothing to add to a total.
    counted = answered | marked | skipped
    replies = [stratum.only(counted) for stratum in asked.strata]
    estimator = replace(asked, strata=tuple(stratum for stratum in replies if len(stratum.rows)))

    measures = dict(_measures(answers))
    shares = all(np.isin(values, (0, 1)).all() for values in measures.values())
    if not shares:  # A subgroup borrows the answers' skew, to which a blank must add none.
        measures = {name: np.where(answered, values, values[answered].mean()) for name, values in measures.items()}
    groups = group_labels(sample, by) if by else None
    # Nothing speaks for a stratum where nobody answered, so no figure may bear the name of a group that includes it.
    is_partial = estimator.universe_size < asked.universe_size
    rows = []
    for name, among in [(EVERYONE, answered.astype(float)), *(() if groups is None else members(groups, answered))]:
        group = Subgroup(estimator, among, is_strata=by == "stratum")
        label = name + PARTIAL if is_partial and (name == EVERYONE or by != "stratum") else name
        for answer, values in measures.items():
            figures = group.shares(values) if shares else group.amounts(values, skew_adjusted=name != EVERYONE)
            rows.append({"subgroup": label, "answer": answer, **figures})
    estimates = pd.DataFrame(rows)

    response = pd.DataFrame(
        [(sent.name, sent.size, len(sent.rows), len(s.rows)) for s, sent in zip(replies, asked.strata, strict=True)],
        columns=["stratum", "universe_size", "sample_size", "respondents"],
    )
    response["response_rate"] = response["respondents"] / response["sample_size"]
    response["weight"] = response["universe_size"] / response["respondents"].replace(0, math.nan)
    covered = plural(estimator.universe_size, unit)
    if (counted & ~answered).any():
        covered = f"{plural(estimator.total(answered * 1.0).value, unit)} or so to which the question applies"
    if is_partial:
        covered += f" (of {count(asked.universe_size)}) in strata that answered"
    sentence = _sentence(estimates.head(len(measures)), outcome, covered, shares)
    notes = (*told, *_notes(response), *too_small_notes(estimates))
    weights = final_weights(sample, estimator, outcome=answers, subgroup=groups)
    return Survey(outcome, estimates, response, sentence, notes, weights, shares)


def _answers(column: pd.Series) -> tuple[pd.Series, np.ndarray]:
    """The answers, and the rows marked as not applicable. Among figures, so is a word such as "closed"."""
    if is_numeric(column):
        return column, np.zeros(len(column), bool)
    text = labels(column)
    marked = text.str.casefold().isin(OUT_OF_SCOPE)
    figures = pd.to_numeric(text.mask(marked, ""), errors="coerce")
    if figures.notna().any() and (figures.notna() | marked | (text == "")).all():
        return figures, marked.to_numpy()
    marked = text.str.casefold().isin(NOT_APPLICABLE)
    return one_spelling(text.mask(marked, "")), marked.to_numpy()


def _measures(answers: pd.Series) -> Iterator[tuple[str, Values]]:
    """The outcome itself, or a 0/1 column for each answer where it is a category."""
    if is_numeric(answers):
        yield "", answers.to_numpy(dtype=float, na_value=0.0)
        return
    for answer in distinct(answers[answers != ""], MOST_ANSWERS):
        yield answer, (answers == answer).to_numpy(dtype=float)


def _sentence(overall: pd.DataFrame, outcome: str, everyone: str, shares: bool) -> str:
    top = overall.loc[overall["mean"].idxmax()]
    if shares:
        claim = f"would answer “{top['answer']}”" if top["answer"] else "have a 1"
        return (
            f"An estimated {percent(top['mean'], 1)} of the {everyone} {claim} for {outcome} "
            f"(95% interval {percent(top['mean_lower_95'], 1)} to {percent(top['mean_upper_95'], 1)})."
        )
    interval = f"95% interval {number(top['mean_lower_95'])} to {number(top['mean_upper_95'])}"
    return (
        f"Across the {everyone}, {outcome} averages {number(top['mean'])} "
        f"({'too few answers for an interval' if math.isnan(top['mean_lower_95']) else interval}) "
        f"and totals {number(top['total'])}."
    )


def _notes(response: pd.DataFrame) -> Iterator[str]:
    asked, respondents = response["sample_size"].sum(), response["respondents"]
    if silent := asked - respondents.sum():
        yield (
            f"{count(silent)} of {count(asked)} did not answer, so each stratum's respondents "
            "were weighted up to stand for it. If those who did not answer differ from those who did, "
            "the estimates are biased in a way that no interval shows."
        )
    if empty := [*response.loc[respondents == 0, "stratum"]]:
        yield (
            f"Nobody answered in stratum {listing(empty, 'or')}, so there is no estimate for the whole frame. "
            "For one, get two answers from each stratum."
        )
    if lone := [*response.loc[(respondents == 1) & (response["universe_size"] > 1), "stratum"]]:
        yield (
            f"Only one unit answered in stratum {listing(lone)}. One answer shows no spread, "
            "so a cautious stand-in was used and the intervals are rough."
        )
