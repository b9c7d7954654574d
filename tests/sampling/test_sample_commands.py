import json
import shutil
import subprocess
import zipfile

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook
from scipy.stats import t

from engine.casework import audits, reviews
from engine.core.export import workbook_bytes
from engine.data import open_dataset
from engine.errors import InputError
from engine.sampling.design import Design
from engine.sampling.manifest import Manifest
from engine.sampling.rules import Rules, Split

HEADER = "stratum,stratum_size,paid,audited"
CLAIMS = pd.DataFrame(
    {
        "provider_id": ["P1"] * 400 + ["P2"] * 20,
        "claim_id": [f"{number:05}" for number in range(1, 421)],
        "beneficiary_id": [f"SECRET{number % 90}" for number in range(420)],
        "service_date": "2024-03-01",
        "code": "99213",
        "paid": np.round(np.random.default_rng(0).lognormal(4, 1, 420), 2),
    }
)


@pytest.fixture
def audit(cli, tmp_path):
    """The folder of a draw of 40 of one provider's claims."""
    CLAIMS.to_csv(tmp_path / "claims.csv", index=False)
    options = "--provider", "P1", "--size", 40, "--seed", 4967669.23, "--spares", 2, "--start", "2024-01-01"
    result = cli("draw", tmp_path / "claims.csv", "--out", tmp_path, *options)
    assert result.status == 0, result.err
    return tmp_path


def sheet(folder, name="Review"):
    book = CalamineWorkbook.from_path(folder / "workbook.xlsx")
    header, *cells = book.get_sheet_by_name(name, load_merged_cells=False).to_python()
    rows = pd.DataFrame(cells, columns=[each.removeprefix("spare ") for each in header]).astype({"stratum": int})
    return rows.assign(audited=rows["paid"] * (rows["id"].astype(int) % 2))


def test_from_claims_to_a_recorded_appraisal(cli, audit, workspace):
    assert json.loads(cli("draw", audit / "claims.csv", "--verify", audit / "manifest.json").out)["verified"]
    assert "never taken as zero" in cli("appraise", audit / "workbook.xlsx").err

    rows = sheet(audit)
    rows.to_excel(audit / "filled.xlsx", index=False)
    found = json.loads(cli("appraise", audit / "filled.xlsx", "--out", audit / "appraisal").out)
    means = (rows["paid"] - rows["audited"]).groupby(rows["stratum"]).mean()
    assert found["estimate"] == pytest.approx(means @ rows.groupby("stratum")["stratum_size"].first())
    assert found["checked_against_manifest"] and found["universe_paid"] == pytest.approx(CLAIMS["paid"][:400].sum())
    assert f"${found['lower_90']:,.2f}" in (audit / "appraisal/memo.html").read_text(encoding="utf-8")

    dataset = open_dataset(workspace, [audit / "claims.csv"])
    (projection,) = audits.appraisals_of(dataset, "P1")
    assert (projection.lower_90, projection.who) == (found["lower_90"], workspace.actor)
    assert audits.already_audited(dataset, "P1") == {"claim": tuple(sorted(rows["id"]))}
    assert not audits.samples_of(dataset, "P2")


def test_a_review_must_be_the_sample_that_was_drawn(audit):
    manifest = Manifest.from_json((audit / "manifest.json").read_bytes())
    rows, spares = (sheet(audit, name).astype({"stratum": "str"}) for name in ("Review", "Spares"))
    enlarged = pd.concat([rows, spares[:1]], ignore_index=True)
    assert reviews.Review(enlarged, manifest).audit().projection.sample_size == 41
    for changed, cause in (
        (rows.rename(columns={"paid": "audited", "audited": "paid"}), "columns are swapped"),
        (enlarged[1:], "a spare cannot replace one"),
        (pd.concat([rows, spares[1:2]], ignore_index=True), "was skipped"),
        (pd.concat([rows, rows[:1]], ignore_index=True), "repeats"),
        (rows.assign(stratum_size=rows["stratum_size"] + 1), "not as it was drawn"),
        (rows.replace({rows["id"][3]: "SECRET"}), r"not one of sample \S+ in row 3\.$"),
    ):
        with pytest.raises(InputError, match=cause):
            reviews.Review(changed, manifest)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{HEADER}\n1,9,10,0\n1,9,10,\n1,9,10,5", "'audited' is blank in row 3"),
        (f"{HEADER}\n1,9,19x5,0\n1,9,10,0", "19x5"),
        (f"{HEADER}\n1,9,10,0\n1,9,10,5\n2,7,10,0", "fewer than two"),
        (f"{HEADER}\n1,9,10,0\n1,8,10,5", "more than one size"),
        (f"{HEADER}\n1,1,10,0\n1,1,10,5", "size is given as 1"),
        (f"{HEADER}\n1,9.5,10,0\n1,9.5,10,5", "whole number"),
        (f"{HEADER}\n1,9,10,-10\n1,9,10,5", "not the difference"),
        (f"{HEADER},missing_record\n1,9,10,10,yes\n1,9,10,5,", "marked as missing"),
        ("stratum,stratum_size,paid\n1,9,10\n1,9,10", "no column named audited"),
    ],
)
def test_a_bad_review_is_refused_with_its_cause(cli, tmp_path, text, cause):
    (tmp_path / "review.csv").write_text(text, encoding="utf-8")
    result = cli("appraise", tmp_path / "review.csv")
    assert (result.status, result.out) == (2, "") and cause in result.err


def test_columns_are_found_by_name_and_a_likely_swap_is_pointed_out(cli, tmp_path):
    (tmp_path / "review.csv").write_text(
        'Audited,Stratum Size,Stratum,paid\n0,30,a,"$1,000.00"\n50,30,a,100\n70,30,a,70', encoding="utf-8"
    )
    assert json.loads(cli("appraise", tmp_path / "review.csv").out)["estimate"] == 10_500
    swapped = cli("appraise", tmp_path / "review.csv", "--column", "paid=Audited", "--column", "audited=paid")
    assert json.loads(swapped.out)["estimate"] == -10_500 and "not swapped" in swapped.err


def test_a_survey_from_design_to_estimates(cli, tmp_path):
    frame = pd.DataFrame({"school": [f"{n:04}" for n in range(200)], "pupils": range(200), "town": list("ab") * 100})
    frame.to_csv(tmp_path / "frame_in.csv", index=False)
    design = Design.on(frame, Rules({"": Split("pupils", 100)}), ("pupils",), id_column="school")
    (tmp_path / "design.json").write_text(design.to_json(), encoding="utf-8")
    options = "--design", tmp_path / "design.json", "--seed", 1, "--cv", 0.03
    for name in ("first", "second"):
        assert cli("draw", tmp_path / "frame_in.csv", "--out", tmp_path / name, *options).status == 0
    for path in (tmp_path / "first").iterdir():
        assert path.read_bytes() == (tmp_path / "second" / path.name).read_bytes(), path.name

    sample = pd.read_csv(tmp_path / "first/sample.csv", dtype={"id": str}).merge(frame, left_on="id", right_on="school")
    assert sample["weight"].sum() == pytest.approx(200)
    sample.to_csv(tmp_path / "answers.csv", index=False)
    found = cli(
        "appraise", tmp_path / "answers.csv", "--outcome", "pupils", "--by", "town", "--out", tmp_path / "third"
    )
    everyone, *towns = json.loads(found.out)["estimates"]
    assert everyone["lower_95"] < frame["pupils"].sum() < everyone["upper_95"]
    assert sum(town["total"] for town in towns) == pytest.approx(everyone["total"])

    sample.assign(pupils=["19x5", *sample["pupils"][1:] % 3]).to_csv(tmp_path / "answers.csv", index=False)
    assert "19x5" in cli("appraise", tmp_path / "answers.csv", "--outcome", "pupils").err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--size", 5], "--design FILE or --provider"),
        (["--provider", "P1", "--size", 5, "--cv", 0.1], "exactly one"),
        (["--provider", "P2", "--size", 21], "larger than the frame"),
        (["--provider", "P9", "--size", 5], "no rows"),
        (["--provider", "P1", "--size", 1], "too small"),
    ],
)
def test_a_bad_draw_writes_nothing(cli, tmp_path, options, cause):
    CLAIMS.to_csv(tmp_path / "claims.csv", index=False)
    result = cli("draw", tmp_path / "claims.csv", "--out", tmp_path / "out", *options)
    assert result.status == 2 and cause in result.err and not (tmp_path / "out").exists()


def test_a_second_audit_is_sized_from_the_first_and_leaves_its_claims_out(cli, audit):
    first = sheet(audit)
    first.to_csv(audit / "probe.csv", index=False)
    options = "--provider", "P1", "--margin", 0.3, "--probe", audit / "probe.csv", "--audited", audit / "sample.csv"
    assert cli("draw", audit / "claims.csv", "--out", audit / "second", *options).status == 0
    second = Manifest.from_json((audit / "second/manifest.json").read_bytes())
    assert (second.universe_size, second.sizing.probe_size) == (360, 40)
    assert set(second.rows()["id"]).isdisjoint(first["id"])
    assert (
        json.loads(cli("draw", audit / "claims.csv", "--verify", audit / "second/manifest.json").out)["data_changed"]
        is False
    )


def test_the_command_writes_a_samples_appeal_packet(cli, audit):
    appraised(cli, sheet(audit), audit / "review.csv")
    key = Manifest.from_json((audit / "manifest.json").read_bytes()).key
    assert cli("draw", audit / "claims.csv", "--packet", key, "--out", audit / "appeal").status == 0
    packet = zipfile.ZipFile(audit / "appeal/packet.zip")
    assert len(pd.read_csv(packet.open(f"{key}/results.csv"))) == 40
    assert "No sample S-0" in cli("draw", audit / "claims.csv", "--packet", "S-0", "--out", audit / "appeal").err


def appraised(cli, rows, path, *options):
    rows.to_csv(path, index=False)
    outcome = cli("appraise", path, *options)
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out)


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is absent")
def test_a_workbook_saved_by_libreoffice_reads_back_with_its_spares(cli, audit):
    book = CalamineWorkbook.from_path(audit / "workbook.xlsx")
    rows, spares = sheet(audit).assign(reason="Incorrect code", corrected_code="00100"), sheet(audit, "Spares")
    sheets = {"Review": rows, "Spares": spares.assign(audited=[0, *[None] * 5]).add_prefix("spare ")}
    assert book.sheet_names == ["Review", "Instructions", "Spares"]
    (audit / "filled.xlsx").write_bytes(workbook_bytes(sheets))
    profile = f"-env:UserInstallation={(audit / 'profile').as_uri()}"
    files = [audit / "filled.xlsx", audit / "workbook.xlsx"]
    convert = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", audit / "saved", *files]
    subprocess.run(convert, check=True, capture_output=True)
    assert "never taken as zero" in cli("appraise", audit / "saved/workbook.xlsx").err
    found = json.loads(cli("appraise", audit / "saved/filled.xlsx", "--out", audit / "out").out)
    results = pd.read_csv(audit / "out/results.csv", dtype=str)
    assert found["checked_against_manifest"] and results["id"].tolist() == [*rows["id"], spares["id"][0]]
    assert (
        results["corrected_code"][0] == "00100" and results["overpayment"].astype(float).iloc[-1] == spares["paid"][0]
    )


def test_the_workbook_offers_reasons_and_a_spare_keeps_its_result_in_one_place(cli, audit):
    review_sheet = zipfile.ZipFile(audit / "workbook.xlsx").read("xl/worksheets/sheet1.xml").decode()
    assert "Not medically necessary,Service not provided" in review_sheet
    spares = sheet(audit, "Spares")[:1].assign(audited=1)
    rows = pd.concat([sheet(audit), spares])
    for audited, said in ((1, '"sample_size": 41'), (2, "row 2 of the Spares sheet")):
        sheets = {"Review": rows, "Spares": spares.assign(audited=audited).add_prefix("spare ")}
        (audit / "filled.xlsx").write_bytes(workbook_bytes(sheets))
        outcome = cli("appraise", audit / "filled.xlsx")
        assert said in outcome.out + outcome.err


def test_an_appeal_never_raises_the_demand_on_record_or_between_files(cli, tmp_path):
    paid = np.array([100.0] * 29 + [4000])
    before = pd.DataFrame({"stratum": 1, "stratum_size": 2000, "paid": paid, "overpayment": paid * (np.arange(30) > 8)})
    after = before.assign(overpayment=before["overpayment"].where(paid < 4000, 0))
    first = appraised(cli, before, tmp_path / "before.csv")["demand"]
    assert appraised(cli, after, tmp_path / "after.csv", "--earlier", tmp_path / "before.csv")["demand"] == first

    CLAIMS[:400].assign(paid=np.tile([100.0] * 19 + [4000], 20)).to_csv(tmp_path / "claims.csv", index=False)
    cli(
        "draw", tmp_path / "claims.csv", "--out", tmp_path, "--provider", "P1", "--size", 60, "--strata", 1, "--seed", 1
    )
    rows = sheet(tmp_path)
    first_large = rows.index == rows["paid"].idxmax()
    rows["audited"] = rows["paid"].where((rows["paid"] > 100) & ~first_large, 0)
    won = rows.assign(audited=rows["audited"].mask(first_large, 4000))
    first, second = (appraised(cli, each, tmp_path / "review.csv") for each in (rows, won))
    afresh = appraised(cli, won.drop(columns="sample"), tmp_path / "review.csv", "--afresh")
    assert second["demand"] == second["lower_90"] == first["demand"] < afresh["demand"]
    assert "differs from the one on record in 1 result" in second["notes"][-1]


@pytest.mark.parametrize("with_ids", [False, True])
def test_a_sample_drawn_elsewhere_is_known_again_so_its_appeal_never_raises_the_demand(cli, workspace, with_ids):
    paid = np.array([100.0] * 29 + [4000])
    before = pd.DataFrame({"stratum": 1, "stratum_size": 2000, "paid": paid, "overpayment": paid * (np.arange(30) > 8)})
    if with_ids:
        before["id"] = [f"SECRET{number}" for number in range(30)]
    after = before.assign(overpayment=before["overpayment"].where(paid < 4000, 0)).sample(frac=1, random_state=0)
    path = workspace.home / "review.csv"
    first, second, again = (appraised(cli, rows, path) for rows in (before, after, after))
    afresh = appraised(cli, after, path, "--afresh")
    assert first["demand"] == second["demand"] == again["demand"] < afresh["demand"]
    assert second["estimate"] == afresh["estimate"] and "--afresh" in second["notes"][-1]
    assert appraised(cli, after.assign(stratum_size=2001), path)["demand"] > first["demand"]
    assert appraised(cli, after.assign(id=range(30)), path)["demand"] == afresh["demand"]
    assert appraised(cli, after.assign(overpayment=0), path)["demand"] == 0
    assert "SECRET" not in str(workspace.records.everything())


def test_each_programme_demands_its_own_figure(cli, tmp_path):
    overpaid = np.repeat([50.0, -50, 0], [40, 10, 150])
    rows = pd.DataFrame({"stratum": 1, "stratum_size": 1000, "paid": 100.0, "overpayment": overpaid})
    error = (1000 * 800 * overpaid.var(ddof=1) / 200) ** 0.5
    for options, demand in (
        (["medicare"], 7500 - t.ppf(0.9, 199) * error),
        (["OIG"], 7500 - t.ppf(0.95, 199) * error),
        (["oig", "--rule", "confidence=0.99"], 7500 - t.ppf(0.99, 199) * error),
        (["self-disclosure"], 10_000),
        (["self-disclosure", "--universe-paid", 20_500], 2_500),
        (["perm"], 12_500),
    ):
        found = appraised(cli, rows, tmp_path / "review.csv", "--programme", *options)
        assert found["demand"] == pytest.approx(demand, abs=0.01) and found["estimate"] == 7500
    assert [found["gross_rate"], found["net_rate"]] == pytest.approx([0.125, 0.075])
    for options, cause in (
        (["--programme", "mine"], "Choose claimscope"),
        (["--rule", "confidence=high"], "confidence"),
        (["--universe-paid", 100], "the sample alone"),
        (["--universe-paid", "nan"], "the sample alone"),
    ):
        assert cause in cli("appraise", tmp_path / "review.csv", *options).err


def test_an_unfilled_survey_never_replaces_the_answers(cli, tmp_path, workspace):
    frame = pd.DataFrame({"school": [f"S{n}" for n in range(60)], "pupils": range(60)})
    frame.to_csv(tmp_path / "schools.csv", index=False)
    design = Design.on(frame, Rules({"": Split("pupils", 30)}), ("pupils",), id_column="school")
    (tmp_path / "design.json").write_text(design.to_json(), encoding="utf-8")
    cli("draw", tmp_path / "schools.csv", "--out", tmp_path, "--design", tmp_path / "design.json", "--size", 10)
    rows = pd.read_excel(tmp_path / "workbook.xlsx", engine="calamine")
    appraised(cli, rows.assign(outcome=range(10)), tmp_path / "answers.csv", "--outcome", "outcome")
    assert "not recorded" in cli("appraise", tmp_path / "workbook.xlsx", "--outcome", "pupils").err
    assert reviews.stored_review(workspace.records, rows["sample"][0]).rows["outcome"].sum() == 45


def test_a_stay_runs_to_its_last_day_and_a_sample_drawn_without_that_day_still_verifies(cli, tmp_path):
    stays = """provider_id,claim_id,beneficiary_id,claim_type,service_date,end_date,admission_date,discharge_date,paid
        H1,ended,B1,inpatient,2024-03-01,2024-03-09,2024-03-01,2024-04-02,900
        H1,discharged,B2,inpatient,2024-03-02,,2024-03-02,2024-03-05,800
        H1,visit,B2,professional,2024-03-03,,2024-03-02,2024-03-05,70
        H1,backwards,B3,professional,2024-03-04,2024-02-01,,,60
        H1,open,B4,inpatient,2024-03-06,9999-12-31,2024-03-06,,500"""
    claims = pd.DataFrame(line.strip().split(",") for line in stays.splitlines())
    claims.to_csv(tmp_path / "stays.csv", index=False, header=False)
    claims.drop(columns=[5, 6, 7]).to_csv(tmp_path / "starts.csv", index=False, header=False)
    for name in ("stays", "starts"):
        cli("draw", tmp_path / f"{name}.csv", "--provider", "H1", "--size", 5, "--seed", 1, "--out", tmp_path / name)

    manifest = Manifest.from_json((tmp_path / "stays/manifest.json").read_bytes())
    last_days = {"ended": 9, "discharged": 5, "visit": 3, "backwards": 4, "open": 6}
    assert manifest.rows().set_index("id")["last_date"].to_dict() == {
        claim: f"2024-03-{day:02}" for claim, day in last_days.items()
    }
    assert manifest.period.during == "from 1 March 2024 to 9 March 2024"
    checked = json.loads(cli("draw", tmp_path / "stays.csv", "--verify", tmp_path / "starts/manifest.json").out)
    assert checked["verified"] and checked["data_changed"] is False
