"""Why a survey's outcome is blank: the unit did not answer, or the question did not apply to it.

The first is made up for by weighting those who answered. The second must not be, or totals count units that have none.
"""

import re
from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd
import scipy

from engine.core.words import listing, plural
from engine.errors import InputError
from engine.sampling.columns import labels, plain_name

MEANINGS = {"auto": "Judge by the other answers", "no-answer": "No answer", "not-applicable": "Does not apply"}
NOT_APPLICABLE = ("n/a", "n.a.", "not applicable", "does not apply")
OUT_OF_SCOPE = (*NOT_APPLICABLE, "closed", "ineligible", "not eligible", "out of scope", "out of business", "retired")
NO, YES = ("no", "n", "false", "0", "none"), ("yes", "y", "true", "1", "x")
SCOPE_COLUMNS = {"eligible": NO, "inscope": NO, "applies": NO, "open": NO, "closed": YES, "ineligible": YES}
# A "no" under such a header is a refusal, and skips nothing.
ABOUT_RESPONSE = "respon|answer|repl|return|complet|receiv|particip|consent|reach|contact|interview|refus|status|note"
BY_CHANCE = 0.001


def not_applicable(
    sample: pd.DataFrame, blank: np.ndarray, others: Collection[str], by: str | None, meaning: str
) -> tuple[np.ndarray, list[str]]:
    """The blank rows to which the question did not apply, and a note that says how they were told.

    `others` are the columns that may say so. `by` is the one that gives the subgroups.
    """
    if meaning not in MEANINGS:
        raise InputError(f"A blank can be taken as {listing(MEANINGS, 'or')}, and not as {meaning!r}.")
    if meaning != "auto" or not blank.any():
        return blank & (meaning == "not-applicable"), []
    skipped, causes = np.zeros(len(blank), bool), []
    for name in others:
        for answer, rows in _skipping_answers(sample[name], blank, name == by):
            if (rows & ~skipped).any():
                skipped |= rows
                causes.append(f"{name} is “{answer}”")
    note = (
        f"A blank was taken to mean that the question does not apply where {listing(causes, 'or')} "
        f"({plural(int(skipped.sum()), 'row')}). If those units simply did not answer, change what a blank means."
    )
    return skipped, [note] if causes else []


def _skipping_answers(column: pd.Series, blank: np.ndarray, is_grouping: bool) -> Iterator[tuple[str, np.ndarray]]:
    """Answers that put a unit out of scope, and those after which the outcome is always blank, beyond chance."""
    answers, name = labels(column).str.casefold(), plain_name(str(column.name))
    about_response = bool(re.search(ABOUT_RESPONSE, name))
    for answer, given in answers[blank & (answers != "")].value_counts().sort_index().items():
        rows = (answers == answer).to_numpy()
        # "n/a" beside one question says nothing of another.
        stated = answer in OUT_OF_SCOPE and (answer not in NOT_APPLICABLE or about_response)
        # A word that most respondents share too, such as a "closed" claim, puts nobody out of scope.
        if (stated and 2 * given >= rows.sum()) or answer in SCOPE_COLUMNS.get(name, ()):
            yield str(answer), rows & blank
            continue
        always_blank = (is_grouping or answer in NO) and not about_response and given == rows.sum()
        if always_blank and scipy.stats.hypergeom.pmf(given, len(blank), blank.sum(), given) < BY_CHANCE:
            yield str(answer), rows
