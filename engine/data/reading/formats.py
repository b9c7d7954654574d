"""What a file is, by its first bytes and whatever its name says."""

import re
import zipfile
from pathlib import Path
from typing import Literal

from engine.errors import InputError

Format = Literal["text", "packed", "parquet", "workbook", "sas7bdat", "xport", "dta"]

OPENING_BYTES = 64
SIGNATURES: dict[Format, bytes] = {
    "parquet": rb"PAR1",
    "workbook": rb"\xd0\xcf\x11\xe0",
    "packed": rb"PK\x03\x04|\x1f\x8b",
    "sas7bdat": rb"\0{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB|\*\*COMPRESSED\*\*",
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
}
TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".psv", ".dat", ".tab")
BINARY_SUFFIXES = (".parquet", ".xlsx", ".xls", ".xlsm", ".xlsb", ".sas7bdat", ".xpt", ".dta")
MESSAGE_SUFFIXES = (".edi", ".x12", ".835", ".837", ".era", ".json", ".ndjson")  # Read only to say what they are
READABLE = "CSV and other text, Excel, Parquet, SAS and Stata"
DOCUMENTATION = re.compile(r"__MACOSX|read_?me|licen[cs]e", re.IGNORECASE)

X12 = re.compile(r"\s*(ISA(?P<mark>\W)\d\d(?P=mark)|GS\*[A-Z]{2}\*|ST\*\d{3}\*)")
X12_SETS = {"835": "remittance advice", "837": "claims", "834": "enrolment", "277": "claim status"}
FHIR = re.compile(r"""\s*([{\[].*?"resourceType"\s*:|<.*?xmlns(:\w+)?=["']http://hl7\.org/fhir)""", re.DOTALL)
EXPORT = "with a row for each claim line: its provider, patient, claim number, date, code and amount paid."


class NotATable(InputError):
    """The file is whole, but is something else. In a folder it is passed over, where a damaged table never is."""


def format_by(opening: bytes) -> Format:
    return next((name for name, signature in SIGNATURES.items() if re.match(signature, opening)), "text")


def format_of(path: Path) -> Format:
    with path.open("rb") as file:
        opening = file.read(OPENING_BYTES)
    if opening.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(path) as archive:
            return "workbook" if any(name.startswith("xl/") for name in archive.namelist()) else "packed"
    return format_by(opening)


def refuse_messages(name: str, opening: str) -> None:
    """X12 and FHIR hold claims, but as nested messages."""
    if X12.match(opening):
        number = re.search(rf"\bST\W({'|'.join(X12_SETS)})\W", opening)
        what = f"an X12 {number[1]} file ({X12_SETS[number[1]]})" if number else "an X12 file"
        raise NotATable(
            f"{name} is {what}, not a table. Ask your claims system or clearinghouse to export the paid claims as CSV, "
            + EXPORT
        )
    if FHIR.match(opening):
        raise NotATable(
            f"{name} holds FHIR resources, not a table. Export the ExplanationOfBenefit resources as CSV (or, from "
            f"CMS, ask for the CCLF files), {EXPORT}"
        )


def not_a_table(path: Path) -> InputError:
    """For bytes that are no text. A name such as claims.parquet says what they once were."""
    if path.suffix.lower() in BINARY_SUFFIXES:
        return damaged(path.name)
    return NotATable(f"{path.name} is not a table. ClaimScope reads {READABLE}.")


def damaged(name: str) -> InputError:
    return InputError(f"{name} is damaged or cut off. Copy or download it again.")
