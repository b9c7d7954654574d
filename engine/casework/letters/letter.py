"""A letter, from what it may speak of to a Word file and a line in the access log."""

from datetime import date

from engine.casework.letters import word
from engine.casework.letters.matter import Matter
from engine.casework.letters.referral import referral_values
from engine.casework.letters.templates import Template, checked, template_for
from engine.casework.letters.to_providers import demand_values, records_values
from engine.casework.letters.word import Values
from engine.casework.letters.wording import KINDS
from engine.casework.letters.writing import ToComplete
from engine.core.access_log import log_access
from engine.core.words import day, listing


def letter(kind: str, matter: Matter, deadline: date | None = None, template: Template | None = None) -> bytes:
    """`deadline` and `template` stand in for the case's due date and the office's template."""
    workspace, case = matter.entry.workspace, matter.case
    document = checked(kind, template) if template else template_for(workspace, kind)
    word.fill(document, values_of(kind, matter, deadline))
    about = listing(subject.id for subject in matter.subjects if subject.id)
    what = KINDS[kind].label + (f" in case {case.number}" if case else "") + (f" on {about}" if about else "")
    log_access(workspace, "wrote", what, matter.entry.name)
    return word.saved(document)


def values_of(kind: str, matter: Matter, deadline: date | None = None) -> Values:
    """Refuses a letter that the matter cannot support."""
    case = matter.case
    if kind == "referral":
        own = referral_values(matter)
    else:
        own = (records_values if kind == "records" else demand_values)(matter, deadline or matter.deadline(kind))
    return {
        "date": day(date.today()),
        "case_number": case.number if case else ToComplete("a reference"),
        "owner": case.owner if case and case.owner else ToComplete("who has this matter"),
        **own,
    }
