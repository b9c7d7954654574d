"""One search: a provider by name or id, a patient, a claim or a code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from engine.core.filters import Condition, Filter
from engine.core.words import dollars
from engine.data import Dataset, views
from engine.data.roles import PARTIES
from engine.explore.names import codes
from engine.explore.selection import Selection

MOST_HITS, MOST_WORDS = 8, 12
NOT_A_NAME = re.compile(r"(dr|mr|mrs|ms|m\.?d|ph\.?d|jr|sr)\.?|d\.o\.?|\w\.", re.IGNORECASE)  # Titles and initials


@dataclass(frozen=True)
class Hit:
    role: str  # provider_id, beneficiary_id, claim_id or code
    id: str
    words: str


def has_every_word(text: str, searched: str) -> Condition:
    """The condition that the SQL `searched` holds each word of `text`, whatever their order, case and accents."""
    typed = text.replace(",", " ").split()[:MOST_WORDS]
    words: list[object] = [word for word in typed if not NOT_A_NAME.fullmatch(word)] or [*typed]
    plain = "regexp_replace(strip_accents(lower({})), '[.''’]', '', 'g')"
    test = f"contains({plain.format(searched)}, nullif({plain.format('?')}, ''))"
    return " and ".join([test] * len(words)) or ("false" if text.strip() else "true"), words


def billers(dataset: Dataset, text: str) -> list[Hit]:
    """The providers who bill and whose id, name, specialty or place has every word, the best paid first."""
    if not dataset.has("provider_id"):
        return []
    about = "concat_ws(', ', name, specialty, city, state)"
    condition, words = has_every_word(text, f"concat_ws(' ', provider_id, {about})")
    found = views.providers(dataset).query(
        f"""select provider_id, concat_ws(', ', 'Provider ' || provider_id, nullif({about}, '')) from t
        where {condition} order by provider_id = ? desc, paid desc, provider_id limit {MOST_HITS}""",
        [*words, text.strip()],
    )
    return [Hit("provider_id", *row) for row in found.itertuples(index=False)]


def on_lines(dataset: Dataset, text: str) -> list[Hit]:
    """All else that the text may name. A patient, a claim and one who never bills are found by their whole id."""
    text = text.strip()
    return [*_named_by_others(dataset, text), *_ids(dataset, text), *_codes(dataset, text)]


def roles_naming(dataset: Dataset, provider_id: str) -> Iterator[str]:
    """The roles, other than that of the provider who was paid, in which lines name someone."""
    others = sorted(PARTIES[1:], key=lambda role: role != "referring_id")
    return (role for role in others if dataset.has(role) and _occurs(dataset, role, provider_id))


def _named_by_others(dataset: Dataset, text: str) -> Iterator[Hit]:
    if not dataset.has("provider_id") or " " in text:
        return
    for spelling in _spellings(text):
        if views.providers(dataset).where(provider_id=spelling).empty:
            role = next(roles_naming(dataset, spelling), None)
            if role == "provider_npi":
                sql = f"select distinct provider_id from chosen where provider_id is not null limit {MOST_HITS}"
                for own in Selection.of(provider_npi=spelling).query(dataset, sql).provider_id:
                    yield Hit("provider_id", own, f"Provider {own}, whose NPI is {spelling}")
            elif role:
                yield Hit("provider_id", spelling, f"Provider {spelling}, named on others' claims")


def _ids(dataset: Dataset, text: str) -> Iterator[Hit]:
    for role, noun in {"beneficiary_id": "Patient", "claim_id": "Claim"}.items():
        if dataset.has(role):
            alike = Selection((Filter(role, _spellings(text)),))
            for found in alike.query(dataset, f"select distinct {role} from chosen order by 1")[role]:
                yield Hit(role, found, f"{noun} {found}")


def _codes(dataset: Dataset, text: str) -> Iterator[Hit]:
    if not dataset.has("code"):
        return
    described, words = has_every_word(text, "description")
    found = codes(dataset).query(
        f"""select code, description, paid from t where starts_with(upper(code), upper(?)) or ({described})
        order by upper(code) = upper(?) desc, paid desc, code limit {MOST_HITS}""",
        [text, *words, text],
    )
    for row in found.astype(object).where(found.notna(), None).itertuples():
        about = [f"Code {row.code}", row.description, row.paid and f"{dollars(row.paid)} paid"]
        yield Hit("code", row.code, ", ".join(filter(None, about)))


def _occurs(dataset: Dataset, role: str, value: str) -> bool:
    return not Selection.of(**{role: value}).query(dataset, "select 1 from chosen limit 1").empty


def _spellings(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys([text, text.upper(), text.lower()]))
