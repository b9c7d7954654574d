"""What each file is: claims, their headers, or a table about providers or patients. Only headers are looked at."""

from collections.abc import Sequence

from engine.data.input import Input
from engine.data.known_headers import layout_of
from engine.data.roles import AVERAGE, CLAIMS, HEADERS, KIND, KINDS, PATIENTS, PROVIDER_TABLE, TABLE
from engine.data.suggestions import suggest

# A line says who was paid and at least two of these: how much, for what, for whom, and when.
FACTS = (
    {"paid", "services", "beneficiaries"},
    {"code", "drg"},
    {"beneficiary_id"},
    {"service_date", "service_month", "admission_date"},
)


def kinds_of(files: Sequence[Input]) -> list[str]:
    """Unless the user says, the files that look most like claims are claims, and the others describe people."""
    said = [_said(file) for file in files]
    may_be_claims = [file for file, kind in zip(files, said, strict=True) if kind in (None, CLAIMS, HEADERS)]
    most = max(map(_likeness_to_claims, may_be_claims), default=0)
    kinds = []
    for file, kind in zip(files, said, strict=True):
        if kind in KINDS:
            kinds.append(kind)
        elif kind == TABLE or _likeness_to_claims(file) < most:
            kinds.append(PATIENTS if "beneficiary_id" in file.roles.columns else PROVIDER_TABLE)
        else:
            kinds.append(HEADERS if any(_heads(file, other) for other in may_be_claims) else CLAIMS)
    return kinds


def _said(file: Input) -> str | None:
    """The kind that the user gave, or else the layout's, which is more exact than "a table of attributes"."""
    chosen, layout = file.choices.get(KIND), layout_of(file.source.headers)
    return layout.kind if layout and layout.kind and chosen in (None, TABLE) else chosen


def _likeness_to_claims(file: Input) -> int:
    roles = set(file.roles.columns)
    guessed = {role.removeprefix(AVERAGE) for role in suggest(file.source.headers, file.roles)}
    # An amount under an unknown header must lead to a question, and never make its file pass for a roster.
    if "paid" in roles | guessed and not {"birth_date", "death_date"} & roles:
        roles |= guessed
    facts = sum(bool(roles & fact) for fact in FACTS)
    if "claim_id" in file.roles.columns or facts + ("provider_id" in roles) >= 3:
        return 3
    if "provider_id" not in roles:
        return 0
    return 2 if "paid" in roles else facts


def _heads(file: Input, other: Input) -> bool:
    """Whether `file` has a row for each claim, and `other` may have the lines of those claims."""
    own, theirs = set(file.roles.columns), set(other.roles.columns)
    layout = layout_of(file.source.headers)
    if layout and layout.header_of:
        return other.roles.layout in layout.header_of
    return (
        not layout
        and "claim_id" in own & theirs
        and not own & {"line_number", "code"}
        and ("line_number" in theirs or ("code" in theirs and not {"provider_id", "paid"} <= theirs))
    )
