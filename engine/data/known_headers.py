"""Finding known headers among a file's. The signs in the lists of headers are explained at `Layout`."""

import re
from collections.abc import Iterable, Mapping, Sequence

from engine.core.words import listing
from engine.data.layouts import HEADERS, LINES_OWN, PUBLISHERS, SECOND_CHOICES, Layout
from engine.data.reading.header import key
from engine.data.roles import AMOUNTS, AVERAGE, LISTS, ROLES

Headers = dict[str, list[str]]  # By role
MOST_SIDE_BY_SIDE = 45
ROLES_AND_AVERAGES = (*ROLES, *(AVERAGE + role for role in AMOUNTS))


def _names(listed: str) -> list[str]:
    return [name.strip() for name in listed.split(",")]


def _keys(name: str) -> list[str]:
    if "#" in name:
        return [key(name.replace("#", str(number))) for number in range(1, MOST_SIDE_BY_SIDE + 1)]
    return [key(part) for part in re.split("[|+]", name)]


def _all_keys(listed: str) -> list[str]:
    return [k for name in _names(listed) for k in _keys(name) if k]


ALIASES = {role: [key(role), *_all_keys(HEADERS.get(role, ""))] for role in ROLES_AND_AVERAGES}
_FURTHER_LISTS = (SECOND_CHOICES, LINES_OWN, *(layout.roles for layouts in PUBLISHERS.values() for layout in layouts))
KNOWN = {
    *(alias for aliases in ALIASES.values() for alias in aliases),
    *(each for roles in _FURTHER_LISTS for listed in roles.values() for each in _all_keys(listed)),
}


def layout_of(headers: Iterable[str]) -> Layout | None:
    """Each publisher offers the first of its layouts that fits, and the longest signature among those wins.

    Length alone cannot choose within a publisher, whose files are often joined: Part D events with their patients'
    details are still events.
    """
    keys = {key(header) for header in headers}
    offers = [next((each for each in layouts if _fits(each, keys)), None) for layouts in PUBLISHERS.values()]
    return min(filter(None, offers), key=lambda layout: (-len(_names(layout.signature)), layout.name), default=None)


def _fits(layout: Layout, keys: set[str]) -> bool:
    has_signature = all(keys.intersection(_keys(name)) for name in _names(layout.signature))
    return has_signature and all(keys.isdisjoint(ALIASES[role]) for role in layout.ruled_out_by)


def usually_paid(headers: Iterable[str]) -> bool | None:
    """Whether a file's layout has an amount paid, where the layout says."""
    layout = layout_of(headers) or Layout("", "")
    listed = [layout.roles[role] for role in ("paid", "average_paid", "claim_paid") if role in layout.roles]
    return any(listed) if listed else None


def find(header: str, headers: Sequence[str]) -> str | None:
    """The header that a user means by `header`."""
    return header if header in headers else next((h for h in headers if key(h) == key(header) != ""), None)


def columns_are(headers: Sequence[str]) -> str:
    headers = list(dict.fromkeys(headers))
    return f"The columns are {listing([*headers[:40], 'more'] if len(headers) > 40 else headers)}."


def listed_columns(roles: Mapping[str, str], by_key: Headers) -> Headers:
    """The columns of the roles that a layout lists. A role that it lacks has none."""
    columns = {}
    for role, listed in roles.items():
        found = [_present(name, by_key) for name in _names(listed)]
        headers = [h for each in found for h in each] if role in LISTS else next(filter(None, found), [])
        if headers or not listed:
            columns[role] = headers
    return columns


def _present(name: str, by_key: Headers) -> list[str]:
    keys = _keys(name)
    found = [by_key[k][0] for k in keys if k and k in by_key]
    return [] if "+" in name and len(found) < len(keys) else found


def series_of(header: str, headers: Sequence[str]) -> list[str]:
    """A numbered column and the others of its series: TAX_NUM_1, TAX_NUM_2 and so on."""
    keys = _keys(re.sub(r"\d+$", "#", header.strip()))
    return [found for k in keys for found in headers if key(found) == k]
