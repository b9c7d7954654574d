"""What each file of a version is, and the role of each of its columns, from its headers and the user's choices."""

from collections.abc import Sequence
from dataclasses import replace

from engine.data.input import Input
from engine.data.kinds import kinds_of
from engine.data.known_headers import ALIASES, columns_are, find, usually_paid
from engine.data.mapping import Roles, assign
from engine.data.reading.columns import ColumnError
from engine.data.reading.header import key as header_key
from engine.data.roles import ATTRIBUTES, AVERAGE, CLAIMS, HEADERS, JOINED_ON, PROVIDERS, ROLES
from engine.data.suggestions import suggest
from engine.errors import InputError

# A file that lacks one of these, where another has it, would put only part of the dataset in each total.
SHARED_ROLES = ("paid", "provider_id", "beneficiary_id", "service_date")


def interpreted(inputs: Sequence[Input]) -> list[Input]:
    """Raises `ColumnError` where only the user can say. No cell is read, so this is quick."""
    read = [file if file.joined_on else replace(file, roles=_assigned(file, file.choices)) for file in glanced(inputs)]
    files = [file for file in read if not file.joined_on]
    if not files:
        raise InputError("A table of attributes needs claims to describe. Add those first.")
    _check_audited(files)
    for file in files:
        _check_complete(file, files)
    return [_as_table(file, files) if file.joined_on else file for file in read]


def glanced(inputs: Sequence[Input]) -> list[Input]:
    """Each file's kind and likeliest roles, with no question asked."""
    files = [replace(file, roles=_assigned(file, _own_choices(file), strict=False)) for file in inputs]
    return [replace(file, kind=kind) for file, kind in zip(files, kinds_of(files), strict=True)]


def _assigned(file: Input, choices: dict[str, str], strict: bool = True) -> Roles:
    return assign(file.source.name, file.source.headers, choices, strict)


def _own_choices(file: Input) -> dict[str, str]:
    """A choice such as provider_id=billing_id says whom to audit, and must not change a table of attributes' key."""
    return {role: header for role, header in file.choices.items() if role != "provider_id" or header not in PROVIDERS}


def _as_table(file: Input, claims: Sequence[Input]) -> Input:
    """Of a table's several ids, the one under the header that the claims use is the key."""
    key, name, choices = JOINED_ON[file.kind], file.source.name, _own_choices(file)
    theirs = [header for other in claims for header in other.roles.columns.get(key, [])]
    shared = next(filter(None, (find(header, file.source.headers) for header in theirs)), None)
    if key == "beneficiary_id" and shared:
        choices = {key: shared} | choices
    roles = _assigned(file, choices)
    if key not in roles.columns:
        raise ColumnError(
            f"{name} cannot be joined to the claims: it has no column that is known to hold a provider's or a "
            f"patient's id. {columns_are(file.source.headers)}",
            "Name it with --column provider_id=NAME or --column beneficiary_id=NAME.",
            name,
            key,
        )
    kept = {role: found for role, found in roles.columns.items() if role in (key, *ATTRIBUTES[key])}
    return replace(file, roles=replace(roles, columns=kept, averages=[]))


def _check_audited(files: Sequence[Input]) -> None:
    for role in {file.choices.get("provider_id", "") for file in files} & set(PROVIDERS):
        if not any(role in file.roles.columns for file in files):
            raise InputError(f"These claims have no column for the {ROLES[role].label.lower()} ({role}).")


def _check_complete(file: Input, files: Sequence[Input]) -> None:
    """Ask for a role that the file's layout or another file has, and that may be here under another header."""
    partner = HEADERS if file.kind == CLAIMS else CLAIMS
    partners = [other for other in files if other.kind == partner and "claim_id" in file.roles.columns]
    unknown = [name for name in file.unused if not any(header_key(name) in keys for keys in ALIASES.values())]
    for role in SHARED_ROLES:
        if role in file.choices or any(role in each.roles.columns for each in (file, *partners)):
            continue
        other = next((other for other in files if role in other.roles.columns), None)
        if role == "paid" and (usual := usually_paid(file.source.headers)) is not False and (other or usual):
            raise _question(file, role, f"{other.source.name} has" if other else "its layout usually has")
        # A published layout has all that it should, and a summary names no patient or day.
        expected = not file.roles.layout and (role == "provider_id" or "beneficiaries" not in file.roles.columns)
        if other and expected and any(not find(header, other.unused) for header in unknown):
            raise _question(file, role, f"{other.source.name} has")


def _question(file: Input, role: str, who_has: str) -> ColumnError:
    guesses = suggest(file.source.headers, file.roles)
    option = AVERAGE + role if AVERAGE + role in guesses else role
    return ColumnError(
        f"{file.source.name}: no column is known to be the {ROLES[role].label.lower()} ({role}), which {who_has}. "
        f"Which is it? {columns_are(file.source.headers)}",
        f'Name it with --column {option}="{guesses.get(option, "NAME")}". '
        f"If there is none, add this file on its own with --column {role}=",
        file.source.name,
        role,
    )
