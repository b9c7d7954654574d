"""Every layout against its publisher's dictionary, or the publisher's own files: no header is from memory."""

import csv
import gzip
import re
from functools import cache

import pytest
from python_calamine import CalamineWorkbook

from engine.data import codes
from engine.data.known_headers import KNOWN, layout_of
from engine.data.layouts import cclf, desynpuf, rif, summaries, synthetic, taf, tuva
from engine.data.mapping import assign
from engine.data.reading.header import key
from engine.data.reading.source import read_source

FFS, TAF = "record-layout-ffs-claims.xlsx", "record-layout-taf-claims.xlsx"
DEMOGRAPHICS = "record-layout-taf-demographic-eligibility.xlsx"


@cache
def record_layout(path):
    """(Sheet, file) -> headers, from one of the CCW's workbooks, in which each file's variables follow its title."""
    column = 1 if path.name == FFS else 0
    files, book = {}, CalamineWorkbook.from_path(path)
    for sheet in book.sheet_names:
        title = ""
        for row in book.get_sheet_by_name(sheet).to_python()[4:]:
            if not row[1]:
                title = row[0].strip()
            elif "Log" not in sheet:
                files.setdefault((sheet, title), []).append(row[column].strip())
    return files


def published(data, source):
    """The headers that a dictionary or some public files show."""
    if source.startswith("record-layout"):
        return [header for file in record_layout(data / "dictionaries" / source).values() for header in file]
    headers = []
    for path in data.glob(source):
        if path.suffix in (".xlsx", ".zip"):
            headers += read_source(path, KNOWN).headers
        else:
            with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
                headers += re.split(r"[,|\t]", file.readline())
    return headers


@pytest.mark.parametrize(
    ("publisher", "sources", "shown_elsewhere"),
    [
        # The rest are in the Part D codebook, a PDF.
        (rif, [FFS, "claims/rif/*"], "NCPDP_ID CCW_PHARM_ID CCW_PRSCRBR_ID GNN DESYNPUF_ID BENE_DEATH_DT"),
        (taf, [TAF, DEMOGRAPHICS], ""),
        (cclf, ["dictionaries/cclf_headers/*"], ""),
        (desynpuf, ["claims/desynpuf_*"], "BENE_ID"),
        (tuva, ["claims/tuva_*"], "person_id drg_code"),  # Tuva's later names for patient_id and ms_drg_code
        (synthetic, ["claims/*patient.csv.zip", "claims/synthea_*"], "BIRTHDATE DEATHDATE"),
        (
            summaries,
            ["part_b/*.gz", "part_b/*.csv", "part_d/*", "dme/*", "medicaid/*", "other/hospital_*", "../faults/hosp*/*"],
            """Rndrng_Prvdr_CCN APC_Cd DRG_Cd DRG_Definition Average_Medicare_Payments Avg_Tot_Pymt_Amt
            Suplr_Prvdr_Type Rfrg_Prvdr_Type""",
        ),
    ],
)
def test_each_header_is_the_publishers(shared, publisher, sources, shown_elsewhere):
    known = {key(header) for source in sources for header in published(shared / "data", source)}
    named = {
        key(header.replace("#", "1"))
        for layout in publisher.LAYOUTS
        for listed in (layout.signature, *layout.roles.values())
        for header in re.split("[,|+]", listed)
        if header.strip()
    }
    assert named - known == set(map(key, shown_elsewhere.split()))


BASE, CENTRES = "RIF facility claims, base file", "RIF facility claims, revenue centres"
PART_B, STAYS = "RIF carrier or equipment claims, base file", "T-MSIS inpatient or long-term care, lines"


@pytest.mark.parametrize(
    ("book", "sheet", "header_layout", "line_layout"),
    [
        *((FFS, sheet, BASE, CENTRES) for sheet in ("IP", "SNF", "Hospice", "HHA", "HOP")),
        (FFS, "Carrier", PART_B, "RIF carrier claims"),
        (FFS, "DME", PART_B, "RIF equipment claims"),
        (TAF, "TAF IP Claims RIF layout", "T-MSIS inpatient, headers", STAYS),
        (TAF, "TAF LT Claims RIF layout", "T-MSIS long-term care, headers", STAYS),
        (TAF, "TAF OT Claims RIF layout", "T-MSIS other services, headers", "T-MSIS other services, lines"),
        (TAF, "TAF RX Claims RIF layout", "T-MSIS pharmacy, headers", "T-MSIS pharmacy, lines"),
    ],
)
def test_each_whole_record_is_told_from_the_others(shared, book, sheet, header_layout, line_layout):
    files = {
        title: headers
        for (at, title), headers in record_layout(shared / "data/dictionaries" / book).items()
        if at == sheet
    }
    header = files.pop("Base claim file", None) or files.pop("Header claim file")
    lines = files.pop("Line file", None) or files.pop("Revenue center file")
    assert (layout_of(header).name, layout_of(lines).name) == (header_layout, line_layout)
    assert line_layout in layout_of(header).header_of
    assert {layout_of(headers).kind for headers in files.values()} <= {"claim codes"}
    joined = assign("", list(dict.fromkeys(header + lines)), {})
    assert {"provider_id", "beneficiary_id", "claim_id", "line_number", "service_date", "paid"} <= set(joined.columns)


def test_cclf_and_rif_agree_on_each_role(shared):
    """CMS's crosswalk names the RIF variable of each CCLF field."""
    folder = shared / "data/dictionaries"
    with (folder / "cclf_to_rif.csv").open(encoding="utf-8") as file:
        rows = [
            (name.strip(), row["ccwMapping"]) for row in csv.DictReader(file) for name in row["cclfMapping"].split(";")
        ]
    pairs = [(1, cclf.PART_A, rif.FACILITY), (5, cclf.PHYSICIAN, rif.CARRIER), (6, cclf.EQUIPMENT, rif.EQUIPMENT)]
    pairs += [(2, cclf.REVENUE_CENTRE, rif.FACILITY | rif.REVENUE_CENTRE | rif.LINE_PAYMENT)]
    compared = 0
    for number, ours, theirs in pairs:
        for role in ours.keys() & theirs.keys() - {"beneficiary_id", "line_number", "facility_id", "other_id"}:
            fields = {f"CCLF{number}.{name}" for name in re.findall(r"\w+", ours[role])}
            if twins := {twin for field, twin in rows if field in fields}:
                assert twins & set(re.findall(r"\w+", theirs[role])), (number, role)
                compared += 1
    assert compared > 35


@pytest.mark.parametrize(
    ("role", "header", "meanings"),
    [
        # The CCW's codebooks: Medicare FFS claims 1.15, TAF claims 1.8, and Part D events.
        (
            "claim_type",
            "NCH_CLM_TYPE_CD",
            {"home health": "10", "nursing facility": "20 30", "outpatient": "40", "hospice": "50", "inpatient": "60"}
            | {"professional": "71 72", "equipment": "81 82"},
        ),
        ("adjustment", "CLM_FREQ_CD", {None: "0 1 2 3 4 5 9", "replacement": "7 G H I J K M P Q Y", "void": "8"}),
        ("adjustment", "ADJUST_CD", {"original": "0 3 5 6", "void": "1", "replacement": "2 4"}),
        ("adjustment", "ADJSTMT_DLTN_CD", {"replacement": "A R", "void": "D"}),
        ("denied", "LINE_PRCSG_IND_CD", {"false": "A R S", "true": "B C D I L M N O P Z 00 12 ! @"}),
        ("denied", "CARR_CLM_PMT_DNL_CD", {"false": "1 2 3 4 5 6 7 8 9 A B", "true": "0 D E P X 00 12"}),
        ("managed_care", "CLM_TYPE_CD", {"true": "2 3 B C V W", "false": "1 4 5 A D E U X Y"}),
        ("supplemental", "CLM_TYPE_CD", {"true": "2 4 5 B D E V X Y", "false": "1 3 A C U W"}),
    ],
)
def test_code_lists(role, header, meanings):
    patterns = codes.meanings(role, header)
    for meaning, listed in meanings.items():
        for code in listed.split():
            assert next((m for m, pattern in patterns.items() if re.fullmatch(pattern, code, re.I)), None) == meaning
