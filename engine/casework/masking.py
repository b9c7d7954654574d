"""Keeping patients' ids out of a document that will leave the office."""

import re
from collections.abc import Callable

import pandas as pd

from engine.core.table import Table

WITHHELD = "(withheld)"
SHORT_NUMBER = re.compile(r"\d{1,5}")  # As a count, a modifier or a billing code is
DATE_OR_SUM = r"\d{4}-\d\d-\d\d|\$[\d,.]+"
# Some payers build a claim's number from its patient's id, or from the id's digits. Hiding only that part would show
# where the id stands and how long it is, so the whole number goes. A short id matches more by chance, which is safe.
SECRETS = r"""
with plain as (
    select *, regexp_replace(lower(claim_id), '[^\pL\d]', '', 'g') as claim,
        ltrim(regexp_replace(lower(beneficiary_id), '[^\pL\d]', '', 'g'), '0') as patient,
        nullif(ltrim(regexp_replace(beneficiary_id, '\D', '', 'g'), '0'), '') as digits
    from t
)
select beneficiary_id as secret from t
union select claim_id from plain
where contains(claim, patient) or contains(regexp_replace(claim, '\D', '', 'g'), digits)"""


class Mask:
    """For one document. `identifiers` has the beneficiary_id and claim_id of every line that it might speak of."""

    def __init__(self, identifiers: pd.DataFrame) -> None:
        self._secrets = Table(Table(identifiers.astype("str")).arrow(SECRETS))
        self._labels: dict[str, str] = {}

    def lines(self, lines: pd.DataFrame) -> pd.DataFrame:
        return lines.assign(
            beneficiary_id=lines.beneficiary_id.map(self._label, na_action="ignore"),
            claim_id=lines.claim_id.map(self.text, na_action="ignore"),
            detail=lines.detail.map(self._detail, na_action="ignore"),
        )

    def text(self, text: str) -> str:
        """Without any patient's id, or claim number that holds one. Part of a longer word, date or sum is neither."""
        return self._without(text, _anywhere)

    def texts(self, texts: pd.Series) -> list[str]:
        """Many texts in one pass."""
        return self.text("\n".join(texts.str.replace("\n", " "))).split("\n")

    def _detail(self, detail: str) -> str:
        """A check's own words. The 25 of "Modifier 25" is no patient, and to hide it would say that one has that id."""
        return self._without(detail, _unless_a_figure)

    def _without(self, text: str, pattern_of: Callable[[str], str]) -> str:
        sql = "select secret from t where contains(lower(?), lower(secret)) order by length(secret) desc"
        secrets = self._secrets.query(sql, [text]).secret
        if secrets.empty:
            return text
        either = "|".join(map(pattern_of, secrets))
        words = re.compile(rf"(?<![^\W_])(?:(?P<secret>{either})(?![^\W_])|{DATE_OR_SUM})", re.IGNORECASE)
        return words.sub(lambda found: WITHHELD if found["secret"] else found[0], text)

    def _label(self, patient: str) -> str:
        return self._labels.setdefault(patient, f"Patient {len(self._labels) + 1}")


def _anywhere(secret: str) -> str:
    is_like_a_year = len(secret) == 4 and secret.isdigit()
    return re.escape(secret) + (r"(?!-\d\d-\d\d\b)" if is_like_a_year else "")


def _unless_a_figure(secret: str) -> str:
    return ("(?<=claim )" if SHORT_NUMBER.fullmatch(secret) else "") + _anywhere(secret)
