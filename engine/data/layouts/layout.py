"""What a published layout says of its files."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Layout:
    """A published layout. Its roles override the headers that any file may have.

    A role's headers are written with four signs:

    - `A, B`: the first that the file has. Modifiers and diagnoses take them all.
    - `A | B`: B where A's cell is blank. In a signature, either will do.
    - `A + B`: the parts of one code, which count only if the file has them all.
    - `A_#`: numbered columns. Except for modifiers and diagnoses, they are lines that stand side by side.

    A role with no headers is one that the layout lacks.
    """

    name: str
    signature: str  # The headers that tell it from other publishers' files, and from its own publisher's later layouts
    roles: dict[str, str] = field(default_factory=dict)
    claim_type: str | None = None  # Of the claims that do not state their own
    amounts: str | None = None
    provider_digits: int = 0
    kind: str | None = None  # One of roles.KINDS, for a file that would otherwise pass for claims
    header_of: tuple[str, ...] = ()  # The layouts that hold its lines, where a claim is split between two files
    ruled_out_by: tuple[str, ...] = ()  # Roles whose usual headers show that a file only happens to have the signature
