"""The office's own letterhead and wording: one Word file a letter, kept with the casework for every dataset."""

from dataclasses import dataclass
from pathlib import Path

from docx.document import Document

from engine.casework.letters import word
from engine.casework.letters.wording import KINDS, built_in
from engine.core.stored import parse, to_builtins
from engine.core.words import listing
from engine.errors import InputError
from engine.workspace import Workspace

LETTER_TEMPLATE = "letter template"
LARGEST = 5_000_000


@dataclass(frozen=True)
class Template:
    name: str
    content: bytes  # Empty once the office has gone back to ours

    @classmethod
    def read(cls, path: Path) -> "Template":
        """No more of a file than shows it to be too large."""
        with path.open("rb") as file:
            return cls(path.name, file.read(LARGEST + 1))


def office_template(workspace: Workspace, kind: str) -> Template | None:
    record = workspace.records.get(LETTER_TEMPLATE, kind)
    template = parse(record.body, Template, "A stored template") if record else None
    return template if template and template.content else None


def use_template(workspace: Workspace, kind: str, template: Template | None) -> None:
    """None goes back to ClaimScope's own. One that could not be filled is refused now, and not on the day."""
    if template:
        checked(kind, template)
    if template != office_template(workspace, kind):
        workspace.records.append(LETTER_TEMPLATE, kind, to_builtins(template or Template("", b"")))


def template_for(workspace: Workspace, kind: str) -> Document:
    own = office_template(workspace, kind)
    return checked(kind, own) if own else built_in(kind)


def checked(kind: str, template: Template) -> Document:
    if len(template.content) > LARGEST:
        raise InputError(f"A template may have up to {LARGEST // 10**6} MB. Make the pictures in it smaller.")
    document, known = word.opened(template.content, template.name), KINDS[kind]
    if not (places := word.places(document)):
        raise InputError(f"{template.name} has no placeholder to fill. The letter has {placeholders(kind)}.")
    if unknown := dict.fromkeys(place.found[0] for place in places if place.name not in known.words + known.blocks):
        letter = known.label.lower()
        raise InputError(f"{template.name} has {listing(unknown)}, unknown in a {letter}. Use {placeholders(kind)}.")
    if crowded := [place.found[0] for place in places if place.name in known.blocks and not place.is_alone]:
        raise InputError(f"In {template.name}, {crowded[0]} needs a paragraph to itself, since it may become a table.")
    return document


def placeholders(kind: str) -> str:
    return ", ".join(f"{{{{{name}}}}}" for name in KINDS[kind].words + KINDS[kind].blocks)
