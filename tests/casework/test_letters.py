"""The three letters, with and without a case, and an office's own templates."""

import io
import shutil
import subprocess
import zipfile
from dataclasses import replace
from datetime import date
from itertools import pairwise

import docx
import numpy as np
import pandas as pd
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn

from engine.casework.cases import changes, events
from engine.casework.cases.books import Books, Dollars
from engine.casework.cases.cautions import cautions
from engine.casework.demands import audits_of
from engine.casework.letters import word
from engine.casework.letters.letter import letter, values_of
from engine.casework.letters.matter import Matter, deadline_of
from engine.casework.letters.templates import Template, checked, office_template, use_template
from engine.casework.letters.wording import KINDS, built_in
from engine.casework.simulated_review import simulated_review
from engine.core.access_log import access_log
from engine.core.permissions import Role
from engine.data import load_dataset
from engine.data.demo import demo_review, playing
from engine.errors import InputError
from tests.casework import office_at_work as work
from tests.casework.office_at_work import AWKWARD, DAY, text_of

SOON = date(date.today().year + 1, 2, 3)


@pytest.fixture
def dataset(workspace, tmp_path):
    return work.added(workspace, tmp_path, work.lines())


def matter_of(dataset, case, kind):
    subject = None if kind == "referral" else work.first_subject(case)
    return Matter.of_case(Books.around(dataset.entry), case.current(), subject)


def written(dataset, case, kind):
    return letter(kind, matter_of(dataset, case, kind))


def template(*paragraphs):
    document = docx.Document()
    for text in paragraphs:
        document.add_paragraph(text)
    return Template("ours.docx", word.saved(document))


def test_each_letter_says_what_the_case_holds_and_no_more(dataset, workspace, tmp_path):
    case = work.opened(dataset, "17", "18", allegation="A nurse says that SECRET9002 never came.\x0b", opened=DAY)
    case = work.attached(dataset, case, provider_id="17")
    for event in (events.Contacted("Rang the clinic.", DAY), events.Noted("Private."), events.Due("Records due", SOON)):
        case = changes.record(dataset.entry, case, event)
    with pytest.raises(InputError, match="no sample"):
        written(dataset, case, "records")
    manifest = work.drawn(dataset, size=20)
    work.reviewed(dataset, work.drawn(dataset, "18"))
    with pytest.raises(InputError, match="no demand without an appraisal"):
        written(dataset, case, "demand")
    letters = {"records": written(dataset, case, "records")}
    work.reviewed(dataset, manifest, np.arange(20) / 19, reason="Incorrect code", corrected_code="99213", note="Hush")
    work.recovered(dataset, case, 100)
    letters |= {kind: written(dataset, case, kind) for kind in ("referral", "demand")}
    records, referral, demand = map(text_of, letters.values())

    sample = manifest.rows()
    for row in sample.itertuples():
        assert f"{row.patient}\n{row.id}\n{row.first_date}\n99215" in records
        assert f"{row.id}\n{row.first_date}\n99215\n$100.00" in demand
    assert (
        records.count("SECRET") == 20
        and f"by 3 February {SOON.year}" in records
        and "$" not in records.replace(AWKWARD, "")
    )
    amount = audits_of(dataset, "17")[0].demand
    assert f"repay ${amount:,.2f}" in demand and f"leaves ${amount - 100:,.2f}" in demand
    assert demand.count("Incorrect code; should be 99213") == 20 and "[Office to complete: the deadline]" in demand
    for private in ("SECRET", "nurse", "Hotline", "Hush", "Plain Clinic"):
        assert private not in demand and (private == "SECRET" or private not in records)
    assert "SECRET" not in referral and "Private" not in referral and "1 July 2024\nRang the clinic." in referral
    assert "2024\n$12,000.00\n$6,000.00" in referral and f"twice: ${amount + 2400:,.2f}" in referral
    assert access_log(workspace)["what"].tolist()[-1] == f"Demand in case {case.number} on 17"
    assert len(access_log(workspace)) == 3

    if not (shutil.which("soffice") and shutil.which("pdftotext")):
        pytest.skip("LibreOffice is not installed")
    for kind, content in letters.items():
        (tmp_path / f"{kind}.docx").write_bytes(content)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    files = [f"{kind}.docx" for kind in letters]
    subprocess.run(["soffice", profile, "--headless", "--convert-to", "pdf", *files], cwd=tmp_path, check=True)
    for kind, figure in {"records": "20 claims", "referral": "$6,000.00", "demand": f"${amount:,.2f}"}.items():
        printed = subprocess.run(["pdftotext", f"{kind}.pdf", "-"], cwd=tmp_path, check=True, capture_output=True)
        words = " ".join(printed.stdout.decode().split())
        if kind == "demand":  # Nothing is broken over lines.
            assert words.count("$100.00") >= 20 and {"Codes", *sample["id"]} <= set(words.split())
        assert AWKWARD in words and figure in words and "Page 1" in words


def test_a_demand_follows_the_office_and_then_an_appeal_and_is_never_for_nothing(dataset):
    case = work.opened(dataset, "17")
    work.reviewed(dataset, manifest := work.drawn(dataset))
    assert text_of(written(dataset, case, "demand")).count("[Office to complete: the reason]") == 60
    work.demanded(dataset, case, 2000)
    assert "Of the $2,400.00 that the review supports, we ask for $2,000.00" in text_of(
        written(dataset, case, "demand")
    )
    work.reviewed(dataset, manifest, 0.9)
    work.recovered(dataset, case, 700)
    assert (
        "repay $600.00. This replaces our demand of 1 July 2024 for $2,000.00. "
        "We have received $700.00, which is $100.00 more than that."
    ) in text_of(written(dataset, case, "demand"))
    work.reviewed(dataset, manifest, 1)
    with pytest.raises(InputError, match="no overpayment"):
        written(dataset, case, "demand")


def test_the_command_writes_from_the_findings_and_latest_audit_until_there_is_a_case(workspace, cli, tmp_path):
    rows = work.lines()
    dataset = work.added(workspace, tmp_path, pd.concat([rows, rows[:14:2].assign(claim_id=list("ABCDEFG"))]))

    def run(kind, *more):
        out = tmp_path / "out"
        outcome = cli("letter", tmp_path / "claims-0.csv", "--provider", "17", "--kind", kind, "--out", out, *more)
        return outcome.err if outcome.status else text_of((out / f"{kind}.docx").read_bytes())

    assert "without an appraisal" in run("demand") and "Draw one" in run("records") and "referral, rec" in run("x")
    assert not (tmp_path / "out").exists()
    assert "put $700.00 at risk" in (referral := run("referral")) and "complete: the allegation" in referral
    work.reviewed(dataset, work.drawn(dataset, start=date(2024, 8, 1)))
    work.reviewed(dataset, work.drawn(dataset, unit="patient", end=date(2024, 1, 31)))
    assert "repay $240.00" in run("demand") and f"by 3 February {SOON.year}" in run("records", "--deadline", SOON)
    case = work.opened(dataset, "17")
    assert "repay $1,240.00" in run("demand") and case.number in run("referral")
    assert "Its cases: " + case.number in run("demand", "--case", "1999-0001")
    (own := tmp_path / "own.docx").write_bytes(template("Pay {{ Amount }}.").content)
    assert run("demand", "--template", own) == "Pay $1,240.00."


def test_nothing_of_a_closed_case_is_demanded_again(dataset):
    case = work.opened(dataset, "17")
    work.reviewed(dataset, work.drawn(dataset, end=date(2024, 3, 31)))
    case = work.recovered(dataset, work.demanded(dataset, case, 600), 600)
    changes.record(dataset.entry, case, events.Moved("closed", "Recovered in full"))
    for kind in ("records", "demand"):
        for matter in (matter_of(dataset, case, kind), Matter.of_provider(dataset, "17")):
            with pytest.raises(InputError, match=f"case {case.number}, which is closed"):
                letter(kind, matter)
    work.reviewed(dataset, work.drawn(dataset))  # The whole year, of whose 60 claims the case has recovered 15
    assert "repay $1,800.00" in text_of(letter("demand", Matter.of_provider(dataset, "17")))


def test_each_subject_has_its_own_deadline_and_none_that_has_passed_is_given(dataset):
    case = work.opened(dataset, "17", "18")
    subjects = list(case.subjects.values())
    for event in (events.Due("Records due", DAY), events.Due(deadline_of("records", subjects[1]), SOON)):
        case = changes.record(dataset.entry, case, event)
    for subject in subjects:
        work.drawn(dataset, subject.id, size=5)
    books = Books.around(dataset.entry)
    assert [values_of("records", Matter.of_case(books, case, each))["deadline"] for each in subjects] == [
        "[Office to complete: a new deadline, since 1 July 2024 has passed]",
        f"3 February {SOON.year}",
    ]


def test_what_a_later_file_takes_back_is_said_wherever_its_dollars_are(dataset, workspace, tmp_path):
    case = work.attached(dataset, work.opened(dataset, "17"), provider_id="17")
    work.reviewed(dataset, work.drawn(dataset))
    grown = work.added(workspace, tmp_path, work.lines(range(200, 210)))
    assert not list(cautions(Books.around(grown.entry), case))

    later = work.added(workspace, tmp_path, work.lines([0, 1, 2, 4]).assign(paid=[-100, -100, -100, -30]))
    said = "Later files have reversed, replaced or reduced $230.00 of"  # One of the four is another doctor's.
    assert [each.startswith(said) for each in cautions(Books.around(later.entry), case)] == [True, True]
    assert said in text_of(written(later, case, "referral"))
    assert f"[Office to complete: any credit that is due. {said}" in text_of(written(later, case, "demand"))
    assert work.dollars_of(later, case) == Dollars(6000, 2400, 0, 0)


def test_a_demand_shows_how_each_stratum_was_scaled_up(workspace, tmp_path):
    dataset = work.added(workspace, tmp_path, work.lines().assign(paid=[100.0] * 90 + [1000.0] * 30))
    work.reviewed(dataset, work.drawn(dataset, size=20, strata=2))
    *_, strata = values_of("demand", Matter.of_provider(dataset, "17"))["extrapolation"]
    assert strata[["In the universe", "Scaled to the stratum"]].values.tolist() == [
        ["45", "$1,800.00"],
        ["15", "$6,000.00"],
    ]


def test_the_demos_review_gives_a_reason_for_each_overpayment_and_for_nothing_else(demo):
    review = simulated_review(demo, work.drawn(demo, playing("upcoding"), size=40), demo_review()).results
    assert ((review["reason"] != "") == (review["overpayment"] > 0)).all()
    assert set(review["reason"]) - {"Insufficient documentation"} == {"", "Incorrect code"}


def test_no_records_are_requested_for_rows_of_totals(workspace, tmp_path):
    totals = pd.DataFrame({"provider_id": "17", "code": ["99213", "99214", "99215"], "services": 20, "paid": 900.0})
    dataset = work.added(workspace, tmp_path, totals)
    work.drawn(dataset, unit="line")
    with pytest.raises(InputError, match="could not find their records"):
        letter("records", Matter.of_provider(dataset, "17"))


def test_a_viewers_letter_enters_the_access_log(dataset, workspace):
    case = work.opened(dataset, "17")
    written(load_dataset(replace(workspace, actor="Vi", role=Role.VIEWER), dataset.id), case, "referral")
    assert access_log(workspace)[["who", "action"]].values.tolist() == [["Vi", "wrote"]]


def test_a_table_is_written_into_a_page_whose_margins_are_fractions():
    document = docx.Document()
    document.add_paragraph("{{claims}}")
    document.sections[0]._sectPr.pgMar.set(qn("w:left"), "1440.0000000000002")
    word.fill(document, {"claims": [pd.DataFrame({"Claim": ["C1"]})]})
    assert text_of(word.saved(document)).split() == ["Claim", "C1"]


@pytest.mark.parametrize("seed", range(10))
def test_placeholders_are_filled_however_word_has_split_them(seed):
    text, random = "Dear {{provider_name}},{{date}}{{owner}}\tand {{ date }} {x}", np.random.default_rng(seed)
    document = docx.Document()
    section = document.sections[0]
    section.different_first_page_header_footer = True
    inner = document.add_table(1, 1).cell(0, 0).add_table(1, 1).cell(0, 0)
    homes = [document, inner, section.header, section.footer, section.first_page_header]
    for paragraph in (paragraphs := [home.add_paragraph() for home in homes]):
        cuts = [0, *sorted(random.choice(len(text), random.integers(0, 25))), len(text)]
        for start, end in pairwise(cuts):
            paragraph.add_run(text[start:end]).bold = bool(start <= text.index("{{") < end)
    word.fill(document, {"provider_name": AWKWARD, "date": "", "owner": "Ann\nLee"})
    for paragraph in paragraphs:
        assert paragraph.text == f"Dear {AWKWARD},Ann\nLee\tand  {{x}}"
        assert next(run for run in paragraph.runs if run.text == AWKWARD).bold


def test_a_text_box_is_filled_and_a_table_in_a_cell_leaves_the_cell_its_paragraph():
    document = docx.Document()
    box = (
        f"<w:pict {nsdecls('w')}><w:txbxContent><w:p><w:r><w:t>{{{{owner}}}}</w:t></w:r></w:p></w:txbxContent></w:pict>"
    )
    document.add_paragraph("{{da").add_run("te}}").element.insert(0, parse_xml(box))
    cell = document.add_table(1, 1).cell(0, 0)
    cell.text = "{{claims}}"
    word.fill(document, {"owner": "Ann", "date": "Today", "claims": [pd.DataFrame({"Claim": ["C1"]})]})
    assert text_of(word.saved(document)).split() == ["Today", "Ann", "Claim", "C1"]
    assert cell._tc[-1].tag.endswith("}p")


def with_field(*pieces):
    document = docx.Document()
    run = document.add_paragraph("{{date}}").add_run()
    run.element.extend(parse_xml(f"<w:instrText {nsdecls('w')}>{piece}</w:instrText>") for piece in pieces)
    return Template("ours.docx", word.saved(document))


def with_part(name, content):
    buffer = io.BytesIO(template("{{date}}").content)
    with zipfile.ZipFile(buffer, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return Template("ours.docx", buffer.getvalue())


@pytest.mark.parametrize(
    ("bad", "said"),
    [
        (lambda: template("{{amout}} {{ 7*7 }}"), r"has \{\{amout\}\} and \{\{ 7\*7 \}\}, unknown in a demand"),
        (lambda: template("{{allegation}}"), "unknown in a demand"),
        (lambda: template("Pay {{amount} now"), "two braces"),
        (lambda: template("See {{results}}"), "a paragraph to itself"),
        (lambda: template("Only a letterhead"), "no placeholder"),
        (lambda: Template("ours.doc", b"\xd0\xcf\x11\xe0"), "not a Word document"),
        (lambda: with_part("word/vbaProject.bin", b""), "macros"),
        (lambda: with_part("word/embeddings/oleObject1.bin", b""), "another program"),
        (lambda: with_field(" DDE", "AUTO excel"), "another program"),
        (lambda: with_part("word/long.xml", bytes(word.LARGEST_TEXT)), "too large"),
        (lambda: with_part("word/_rels/styles.xml.rels", b"<damaged/>"), "not a Word document"),
        (lambda: with_part("word/media/huge.bmp", bytes(word.LARGEST_UNZIPPED)), "too large"),
    ],
)
def test_a_template_that_cannot_be_filled_is_refused_when_it_is_given(workspace, bad, said):
    with pytest.raises(InputError, match=said):
        use_template(workspace, "demand", bad())
    assert office_template(workspace, "demand") is None


def test_an_offices_template_may_use_every_placeholder_and_can_be_taken_back(dataset, workspace):
    case = work.opened(dataset, "17")
    work.reviewed(dataset, work.drawn(dataset, size=5))
    for name, kind in KINDS.items():
        checked(name, Template("ours.docx", word.saved(built_in(name))))
        values = values_of(name, matter_of(dataset, case, name))
        assert {key for key, value in values.items() if isinstance(value, str)} == set(kind.words)
        use_template(workspace, name, template("Our own", *(f"{{{{{each}}}}}" for each in kind.words + kind.blocks)))
        assert text_of(written(dataset, case, name)).startswith("Our own")
        use_template(workspace, name, None)
        assert "letterhead" in text_of(written(dataset, case, name))
