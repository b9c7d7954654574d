"""Each letter's placeholders, and ClaimScope's own wording, which states no law."""

import re
from dataclasses import dataclass

import docx
from docx.document import Document
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches, Pt, RGBColor

from engine.casework.letters.writing import ToComplete, write


@dataclass(frozen=True)
class Kind:
    label: str
    words: tuple[str, ...]  # Placeholders that may stand anywhere
    blocks: tuple[str, ...]  # Those that become tables or paragraphs, and so need a paragraph to themselves
    wording: str  # A paragraph a line. "# " starts a heading, "- " an item, "|" a new line, and [ ] is the office's.


EVERY_LETTER = ("date", "case_number", "owner")
# A provider is never told the allegation or its source, so its letters have no placeholder for them.
TO_A_PROVIDER = (*EVERY_LETTER, "provider_name", "provider_id", "provider_address", "deadline")
DOLLAR_FIGURES = ("at_risk", "identified", "demanded", "recovered")

REFERRAL = """
To: [the agency, and its address]
# Referral: {{subject_names}}
We refer this matter for your consideration under [the authority for this referral]. It is an allegation, and no \
finding of wrongdoing has been made.
# Subjects
{{subjects}}
# Source and allegation
Source: {{source}}|Opened: {{opened}}
{{allegation}}
# Findings
{{findings}}
# Exposure by year
The findings put {{at_risk}} at risk, with each claim line counted once. That is not an overpayment: only a review \
of the records can show one.
{{exposure}}
# Audits and recoveries
{{audits}}
# History of contact
{{contacts}}
This letter names no patient. The claim lines behind it can be had from [whom to ask, and how].
"""

RECORDS = """
{{provider_name}}|Provider id: {{provider_id}}|{{provider_address}}
# Request for records
We are reviewing a sample of the claims that were paid to you, under [the authority for this request]. Please send \
the records for the {{sampled}} listed below. This request is not a finding that any payment was wrong.
# What to send
For each one, send whatever supports the services billed, including:
- the notes for each date of service, signed and dated;
- any order, referral, prescription or plan of care;
- the results of any tests, and any record of time or of delivery;
- the itemised bill;
- [any other documents that this review needs].
# When and where
The records must reach us by {{deadline}}. Send them to [the address or secure portal].
[what follows if a record is not supplied, with its citation]
# The sample
{{claims}}
This letter holds protected health information. If you have a question, contact [name and telephone].
"""

DEMAND = """
{{provider_name}}|Provider id: {{provider_id}}|{{provider_address}}
# Notice of overpayment: {{amount}}
We have reviewed claims that were paid to you, under [the authority for this review and demand]. As a result, we ask \
you to repay {{amount}}. {{balance}}
# How the amount was worked out
{{extrapolation}}
# How to pay
Payment is due by {{deadline}}. [how to pay, and any terms of interest, offset or instalments]
# How to appeal
If you disagree with the result for any claim, or with the sample or the extrapolation, write to [where to send an \
appeal] within [the time allowed to appeal].
[the provider's appeal rights, with their citations]
The universe, the seed, the sample and the calculation are on record, so that you can have them checked. Ask [name \
and telephone] for them.
# The result for each claim
{{results}}
"""

KINDS = {
    "referral": Kind(
        "Referral",
        (*EVERY_LETTER, "subject_names", "source", "opened", "allegation", *DOLLAR_FIGURES),
        ("subjects", "findings", "exposure", "audits", "contacts"),
        REFERRAL,
    ),
    "records": Kind("Records request", (*TO_A_PROVIDER, "sampled"), ("claims",), RECORDS),
    "demand": Kind("Demand", (*TO_A_PROVIDER, "amount", "balance"), ("extrapolation", "results"), DEMAND),
}
OPENING = "{{date}}|Our reference: {{case_number}}"
CLOSING = "Sincerely,||[the signer's name and title]"


def built_in(kind: str) -> Document:
    """Our template, which is also where an office starts its own."""
    document = docx.Document()
    _style(document)
    _drop_leftovers(document)
    document.core_properties.title = KINDS[kind].label
    document.core_properties.author = document.core_properties.comments = ""
    for line in ["[letterhead]", OPENING, *KINDS[kind].wording.strip().splitlines(), CLOSING]:
        style = {"# ": "Heading 2", "- ": "List Bullet"}.get(line[:2])
        paragraph = document.add_paragraph(style=style)
        pieces = re.split(r"\[(.*?)\]", (line[2:] if style else line).replace("|", "\n"))
        for place, piece in enumerate(pieces):
            write(paragraph.add_run(), ToComplete(piece) if place % 2 else piece)
    document.paragraphs[-1].paragraph_format.keep_together = True
    footer = document.sections[0].footer.paragraphs[0]
    footer.add_run("Confidential · Page ")
    footer._p.append(page_number := OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"}))
    page_number.append(footer.add_run("1").element)
    return document


def _drop_leftovers(document: Document) -> None:
    """python-docx starts from a file with another page's thumbnail, and a second set of styles for Word 2010."""
    for links in (document.part.rels, document.part.package.rels):
        for key, link in list(links.items()):
            if link.reltype.endswith(("/stylesWithEffects", "/thumbnail")):
                del links[key]


def _style(document: Document) -> None:
    page = document.sections[0]
    page.left_margin = page.right_margin = Inches(1)
    body, heading = document.styles["Normal"], document.styles["Heading 2"]
    body.font.name, body.font.size = "Arial", Pt(10)
    body.paragraph_format.space_after, body.paragraph_format.line_spacing = Pt(7), 1.05
    heading.font.size, heading.font.color.rgb = Pt(12), RGBColor(0x1C, 0x27, 0x33)
    heading.element.rPr._remove_rFonts()  # So that it follows the body's, and not the theme's
    heading.paragraph_format.space_after = Pt(3)
    for setting in document.settings.element.iter(qn("w:compatSetting")):
        if setting.get(qn("w:name")) == "compatibilityMode":  # Or Word opens it as a file of 2010.
            setting.set(qn("w:val"), "15")
