"""What a survey's answers say about the whole frame and its subgroups."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from engine.core.words import count, listing, number, percent, plural
from engine.errors import InputError
from engine.sampling.attributes import share_limits
from engine.sampling.columns import is_numeric, labels
from engine.sampling.estimates import Estimator, Stratum, Values

CONFIDENCE = 0.95
EVERYONE = "All"
MOST_ANSWERS, MOST_SUBGROUPS = 20, 200
FEW = 30  # respondents, below which an interval is rough


@dataclass(frozen=True)
class Survey:
    outcome: str
    estimates: pd.DataFrame  # a row for each subgroup and, where the outcome is a category, each answer
    response: pd.DataFrame  # a row for each stratum
    sentence: str
    notes: tuple[str, ...]

    @property
    def categorical(self) -> bool:
        return bool((self.estimates["answer"] != "").any())


def appraise_survey(sample: pd.DataFrame, outcome: str, by: str | None = None, unit: str = "unit") -> Survey:
    """From `stratum, stratum_size` and an outcome that is blank where a unit did not answer.

    A stratum's respondents stand in for all of it. Intervals use t with respondents less strata
    degrees of freedom, as R survey does.
    """
    asked = Estimator.of(sample)
    answered = (labels(sample[outcome]) != "").to_numpy()
    if not answered.any():
        raise InputError(f"'{outcome}' is blank in every row.")
    replies = [Stratum(stratum.name, stratum.size, stratum.rows[answered[stratum.rows]]) for stratum in asked.strata]
    estimator = Estimator(tuple(stratum for stratum in replies if len(stratum.rows)))
    measures = dict(_measures(sample[outcome]))
    estimates = pd.DataFrame(
        {"subgroup": subgroup, "answer": answer, **_estimate(estimator, values * among, among, bool(answer))}
        for subgroup, among in _subgroups(sample, by, answered)
        for answer, values in measures.items()
    )
    response = pd.DataFrame(
        [(s.name, s.size, len(sent.rows), len(s.rows)) for s, sent in zip(replies, asked.strata, strict=True)],
        columns=["stratum", "universe_size", "sample_size", "respondents"],
    )
    response["response_rate"] = response["respondents"] / response["sample_size"]
    response["weight"] = response["universe_size"] / response["respondents"].replace(0, math.nan)
    covered = plural(estimator.universe_size, unit)
    if estimator.universe_size < asked.universe_size:
        covered += f" (of {count(asked.universe_size)}) in strata that answered"
    sentence = _sentence(estimates[estimates["subgroup"] == EVERYONE], outcome, covered)
    return Survey(outcome, estimates, response, sentence, tuple(_notes(estimates, response)))


def _measures(column: pd.Series) -> Iterator[tuple[str, Values]]:
    """The outcome itself, or a 0/1 column for each answer where it is a category."""
    if is_numeric(column):
        yield "", column.to_numpy(dtype=float, na_value=0.0)
        return
    answers = labels(column)
    answers = answers.groupby(answers.str.casefold()).transform("min")  # "Yes" and "yes" are one answer
    for answer in _distinct(answers[answers != ""], MOST_ANSWERS):
        yield answer, (answers == answer).to_numpy(dtype=float)


def _subgroups(sample: pd.DataFrame, by: str | None, answered: np.ndarray) -> Iterator[tuple[str, Values]]:
    yield EVERYONE, answered.astype(float)
    if by is not None:
        groups = labels(sample[by]).replace({"": "(blank)", EVERYONE: f'"{EVERYONE}"'})
        for group in _distinct(groups[answered], MOST_SUBGROUPS):
            yield group, (groups == group).to_numpy(dtype=float) * answered


def _distinct(column: pd.Series, most: int) -> list[str]:
    values = sorted(column.unique())
    if len(values) > most:
        raise InputError(f"'{column.name}' has {count(len(values))} different values; at most {most} can be shown.")
    return values


def _estimate(estimator: Estimator, values: Values, among: Values, is_share: bool) -> dict[str, float]:
    degrees = max(estimator.sample_size - len(estimator.strata), 1)
    total = replace(estimator.total(values), degrees=degrees)
    mean = replace(estimator.ratio(values, among), degrees=degrees)
    (low, high), (lower, upper) = mean.interval(CONFIDENCE), total.interval(CONFIDENCE)
    if is_share:
        low, high = share_limits(estimator, values, among, CONFIDENCE)
        if among[estimator.rows].all():
            lower, upper = low * estimator.universe_size, high * estimator.universe_size
        lower = max(lower, values.sum())
    elif among.sum() < 2:
        low = high = math.nan  # one respondent shows no spread, which is not certainty
    return {
        "respondents": int(among.sum()),
        "mean": mean.value,
        "mean_standard_error": mean.standard_error,
        "mean_lower_95": low,
        "mean_upper_95": high,
        "total": total.value,
        "standard_error": total.standard_error,
        "lower_95": lower,
        "upper_95": upper,
    }


def _sentence(overall: pd.DataFrame, outcome: str, everyone: str) -> str:
    top = overall.loc[overall["mean"].idxmax()]
    if top["answer"]:
        return (
            f"An estimated {percent(top['mean'])} of the {everyone} would answer “{top['answer']}” for {outcome} "
            f"(95% interval {percent(top['mean_lower_95'])} to {percent(top['mean_upper_95'])})."
        )
    return (
        f"Across the {everyone}, {outcome} averages {number(top['mean'])} (95% interval "
        f"{number(top['mean_lower_95'])} to {number(top['mean_upper_95'])}) and totals {number(top['total'])}."
    )


def _notes(estimates: pd.DataFrame, response: pd.DataFrame) -> Iterator[str]:
    asked, respondents = response["sample_size"].sum(), response["respondents"]
    if silent := asked - respondents.sum():
        yield (
            f"{count(silent)} of {count(asked)} did not answer, so each stratum's respondents "
            "were weighted up to stand for it. If those who did not answer differ from those who did, "
            "the estimates are biased in a way that no interval shows."
        )
    if empty := [*response.loc[respondents == 0, "stratum"]]:
        yield f"Nobody answered in stratum {listing(empty, 'or')}, and the estimates leave those units out."
    if lone := [*response.loc[(respondents == 1) & (response["universe_size"] > 1), "stratum"]]:
        yield (
            f"Only one unit answered in stratum {listing(lone)}. One answer shows no spread, "
            "so a cautious stand-in was used and the intervals are rough."
        )
    if thin := estimates.loc[estimates["respondents"] < FEW, "subgroup"].nunique():
        yield f"Intervals are rough where there are under {FEW} respondents, as in {plural(thin, 'group')} here."
