"""From a file's headers to the role of each column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from engine.core.words import listing
from engine.data.known_headers import ALIASES, Headers, find, layout_of, listed_columns, series_of
from engine.data.layouts import LINES_OWN, SECOND_CHOICES, Layout
from engine.data.reading.columns import ColumnError
from engine.data.reading.header import as_written, key
from engine.data.roles import AMOUNTS, AVERAGE, LISTS, OPTIONS, PROVIDERS, ROLES

# A wrong guess at one of these changes who is accused or for how much, so two candidates are never settled silently.
DECISIVE = ("provider_id", "beneficiary_id", "paid", "code", "service_date", "services", "beneficiaries", "claim_id")
NAMES = ("provider_name", "provider_first_name", "entity_type", "address")
CLAIM_SIGNS = ("beneficiary_id", "claim_id", "code", "drg", "service_date")
IDS = {"provider_id", "beneficiary_id", "claim_id"}
# Roles that take all their headers. Extracts name the orderer of a test and the referrer of a visit in two columns.
SEVERAL = (*LISTS, "referring_id")


@dataclass(frozen=True)
class Roles:
    """How one file is read."""

    # Role -> headers. Several are a list, a bill type's parts, lines side by side, or else fall-backs for a blank cell.
    columns: dict[str, list[str]] = field(default_factory=dict)
    averages: list[str] = field(default_factory=list)  # The amounts that are per service
    side_by_side: list[str] = field(default_factory=list)
    options: dict[str, str] = field(default_factory=dict)
    layout: str | None = None
    claim_type: str | None = None  # What the layout itself says
    provider_digits: int = 0

    def named(self) -> dict[str, str]:
        """Role -> its first column. An amount per service is also under its `average_` twin."""
        named = {role: headers[0] for role, headers in self.columns.items()}
        return named | {AVERAGE + role: named[role] for role in self.averages}


def assign(name: str, headers: Sequence[str], choices: Mapping[str, str], strict: bool = True) -> Roles:
    """The roles that the headers show, corrected by `choices`, in which an empty name means that no column has it."""
    layout = layout_of(headers) or Layout("", "")
    by_key: dict[str, list[str]] = {}
    for header in headers:
        by_key.setdefault(key(as_written(header)), []).append(header)
    candidates = {role: [h for k in dict.fromkeys(keys) for h in by_key.get(k, [])] for role, keys in ALIASES.items()}
    published = listed_columns(layout.roles, by_key)
    chosen = _chosen(choices, headers, candidates)
    columns = _columns(name, candidates, published, chosen, strict)
    columns = _with_further_headers(columns, by_key, published | chosen)

    numbered = any("#" in layout.roles[role] for role in published if role not in LISTS)
    if numbered:
        columns |= {role: series_of(found[0], headers) for role, found in chosen.items() if found and role not in LISTS}
    own = published.get("provider_id") or candidates["provider_id"]
    # A layout's line file may leave the provider to its header file, and no other party may take that place.
    columns = _with_provider(columns, choices, own, () if "provider_id" in layout.roles else PROVIDERS)
    columns = _in_context(columns, chosen)
    side_by_side = [role for role, found in columns.items() if numbered and _is_series(role, found)]

    averages = [role for role in AMOUNTS if AVERAGE + role in columns and role not in columns]
    columns |= {role: columns[AVERAGE + role] for role in averages}
    if strict and "paid" in averages and "services" not in columns:
        raise ColumnError(
            f'{name}: "{columns["paid"][0]}" is an average per service, and no column gives the number of services.',
            "Name it with --column services=NAME.",
            file=name,
            about="services",
        )
    options = {"amounts": layout.amounts} if layout.amounts else {}
    # A claim's payment that has no line's own beside it is the amount paid, and counts once a claim.
    if (whole := columns.get("claim_paid")) and columns.get("paid", whole) == whole:
        del columns["claim_paid"]
        if chosen.get("paid") != []:
            columns["paid"], options["amounts"] = whole, "per-claim"
    return Roles(
        {role: columns[role] for role in ROLES if role in columns},
        averages,
        side_by_side,
        options | {option: choices[option] for option in OPTIONS if choices.get(option)},
        layout.name or None,
        layout.claim_type,
        layout.provider_digits,
    )


def _columns(name: str, candidates: Headers, published: Headers, chosen: Headers, strict: bool) -> Headers:
    """Each role's columns: those that the user chose, or else the layout's, or else those with a usual header."""
    taken = {header for role, found in chosen.items() if role != "provider_id" for header in found}
    # A sampling frame may well have two ids, but nothing that pays providers has two amounts paid.
    is_claims = any(candidates[role] for role in CLAIM_SIGNS)
    decisive = list(DECISIVE) if is_claims else []
    if candidates["provider_id"]:
        decisive.append("paid")
    columns = {}
    for role, found in candidates.items():
        plain_role = role.removeprefix(AVERAGE)
        if _is_given(plain_role, chosen):
            # Naming the first of a role's usual columns, such as its first modifier, keeps the rest.
            usual = published.get(role, found if role in SEVERAL else [])
            found = usual if chosen.get(role) == usual[:1] else chosen.get(role, [])
        elif role in published:
            found = published[role]
        else:
            found = [header for header in found if header not in taken]
            if len(found) > 1 and role not in SEVERAL:
                found = _settled(name, role, found, strict and plain_role in decisive)
        if found:
            columns[role] = found
    return columns


def _with_further_headers(columns: Headers, by_key: Headers, fixed: Headers) -> Headers:
    """Add the second choices, and put a line's own date and payment before its claim's. `fixed` roles stay."""
    taken = {header for found in columns.values() for header in found}

    def free(roles: Mapping[str, str]) -> Headers:
        present = listed_columns(roles, by_key).items()
        return {role: found for role, found in present if taken.isdisjoint(found) and not _is_given(role, fixed)}

    columns = free(SECOND_CHOICES) | columns
    for role, own in free(LINES_OWN).items():
        of_claim = columns.get(role, [])
        columns[role] = own if role == "paid" else own + of_claim
        if role == "paid" and of_claim and "claim_paid" not in fixed:
            columns.setdefault("claim_paid", of_claim)
    return columns


def _is_given(role: str, columns: Headers) -> bool:
    return role in columns or AVERAGE + role in columns


def _is_series(role: str, headers: list[str]) -> bool:
    return role not in LISTS and len(headers) > 1 and headers[0].strip()[-1].isdigit()


def _in_context(columns: Headers, chosen: Headers) -> Headers:
    """Correct the roles whose headers mean something else in this kind of table."""
    unmeant: set[str] = set()
    if not IDS & set(columns):
        unmeant = {role for role in ROLES if ROLES[role].detail}  # In a survey, `diagnosis` is just a column.
    elif "service_date" in columns:
        unmeant = {"service_month"}
    elif {*IDS, *CLAIM_SIGNS, "paid"} & set(columns) == {"beneficiary_id"}:
        unmeant = {"address", "city", "state", "zip"}  # The patient's, and no provider's
        if "zip" in columns and "zip" not in chosen:
            columns = {"beneficiary_zip": columns["zip"]} | columns
    if "other_id" not in columns and "other_id" not in chosen and len(columns.get("referring_id", [])) > 1:
        columns = columns | {"other_id": columns["referring_id"][1:]}
    return {role: found for role, found in columns.items() if role not in unmeant or role in chosen}


def _with_provider(columns: Headers, choices: Mapping[str, str], usual: list[str], stand_ins: Sequence[str]) -> Headers:
    """Settle whom to audit. The choice may name a role, such as billing_id, in place of a header."""
    choice = choices.get("provider_id")
    usual = usual or next((columns[role] for role in stand_ins if role in columns), [])
    if choice in PROVIDERS:
        audited = columns.get(choice, [])
    else:
        audited = columns.get("provider_id", [] if choice == "" else usual)
    # The file's names are its usual provider's, and must never be put to someone else's id.
    someone_else = usual and audited and audited[0] not in usual
    dropped = ["provider_id", *(role for role in NAMES if someone_else and role not in choices)]
    if columns.get("provider_npi") == audited:
        dropped.append("provider_npi")
    kept = {role: found for role, found in columns.items() if role not in dropped}
    return kept | {"provider_id": audited} if audited else kept


def _chosen(choices: Mapping[str, str], headers: Sequence[str], candidates: Headers) -> Headers:
    """The choices that concern this file. A header known to be an average stays one."""
    chosen: dict[str, list[str]] = {}
    for role, value in choices.items():
        if role in OPTIONS or (role == "provider_id" and value in PROVIDERS):
            continue
        if not value:
            chosen[role] = []
        elif header := find(value, headers):
            average = header in candidates.get(AVERAGE + role, []) or choices.get(AVERAGE + role) == value
            chosen[AVERAGE + role if average else role] = [header]
    return chosen


def _settled(name: str, role: str, found: list[str], ask: bool) -> list[str]:
    """One of several candidates: the role's own name, which comes first, where it is safe not to ask."""
    if ask:
        quoted = listing(f'"{header}"' for header in found)
        raise ColumnError(
            f"{name} has two candidates for {role}: the columns {quoted} in its header row.",
            f'Say which with --column {role}="{found[0]}".',
            file=name,
            about=role,
        )
    return found[:1]
