import json
from dataclasses import replace
from datetime import date
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from engine.core.table import Table
from engine.errors import InputError
from engine.sampling.design import Design
from engine.sampling.draw import draw, verify
from engine.sampling.frames import Frame
from engine.sampling.generator import random_numbers
from engine.sampling.manifest import Manifest, Recipe
from engine.sampling.memo import methods_memo
from engine.sampling.rules import Rules, Split
from engine.sampling.sample_designs.stratified import sizer
from engine.sampling.sizing import Sizing, cv_for, probe_rate
from engine.sampling.universe import Step, Universe, paid_ranges, universe_units

FIXTURE = Path(__file__).parents[1] / "fixtures" / "manifest-1.json"
CLINICS = pd.DataFrame(
    {
        "clinic": [f"C{number}" for number in range(1, 301)],
        "beds": np.arange(300) * 37 % 100,
        "cost": np.round(50 + (np.arange(300) * 37 % 100) ** 2 * 1.01 + np.arange(300) % 7, 2),
        "area": np.where(np.arange(300) % 25, "south", "north"),
    }
)
DESIGN = Design.on(CLINICS, Rules({"": Split("beds", 60)}), ("cost",), id_column="clinic")


def drawn(table=CLINICS, sizing=None, seed=4967669.23, spares=2, design=DESIGN, **choices):
    frame = Frame.build(table, design, **choices)
    return draw(frame, Recipe(design, **choices), sizing or Sizing(size=12), seed, spares, "clinics.csv")


def test_an_expert_can_repeat_the_draw_from_the_manifest_alone():
    manifest = json.loads(drawn().to_json())
    lines = ""
    for stratum, members in zip(manifest["strata"], (CLINICS.beds < 60, CLINICS.beds >= 60), strict=True):
        ids = sorted(CLINICS.clinic[members], key=lambda text: (len(text), text))
        sample, spares = random_numbers(float(stratum["seed"]), 1, len(ids), stratum["sampled"], stratum["spares"])
        listed = [item["id"] for item in manifest["items"] if item["stratum"] == stratum["number"]]
        assert listed == [ids[position - 1] for position in sample + spares]
        lines += "".join(f"{stratum['number']}\t{each}\n" for each in ids)
    assert manifest["frame_hash"] == sha256(lines.encode()).hexdigest()
    assert manifest["strata"][0]["seed"] == str(int(sha256(b"4967669.23/1").hexdigest()[:6], 16))


def test_row_order_does_not_matter_but_the_seed_does():
    assert drawn(CLINICS.sample(frac=1, random_state=1)).to_json() == drawn().to_json()
    assert drawn(seed=20270101).items != drawn(seed=20270102).items


def test_a_stored_manifest_still_verifies_and_a_newer_one_is_refused():
    text = FIXTURE.read_text(encoding="utf-8")
    manifest = Manifest.from_json(text)
    verify(Frame.build(CLINICS, manifest.recipe.design, "cost").units, manifest)
    assert manifest.key == drawn(paid="cost").key
    with pytest.raises(InputError, match="newer ClaimScope"):
        Manifest.from_json(json.dumps(json.loads(text) | {"version": 3}))
    for damaged in (text[:500], "[]", DESIGN.to_json(), text.replace('"strata"', '"layers"', 1)):
        with pytest.raises(InputError, match="not a ClaimScope manifest"):
            Manifest.from_json(damaged)


def test_verifying_catches_each_kind_of_change():
    manifest, frame = drawn(paid="cost"), Frame.build(CLINICS, DESIGN, "cost")
    other = replace(manifest.items[0], id="C0")
    larger = replace(manifest.strata[0], size=999)
    for changed_frame, changed, cause in (
        (Frame.build(CLINICS[1:], DESIGN, "cost"), manifest, "not give the frame"),
        (Frame.build(CLINICS.assign(cost=CLINICS.cost + 0.01), DESIGN, "cost"), manifest, "not give the frame"),
        (frame, replace(manifest, items=(other, *manifest.items[1:])), "not give the sample"),
        (frame, replace(manifest, seed="5"), "do not follow"),
        (frame, replace(manifest, strata=(larger, manifest.strata[1])), "stratum sizes"),
    ):
        with pytest.raises(InputError, match=cause):
            verify(changed_frame.units, changed)


def test_a_sample_larger_than_the_frame_is_refused_unless_it_may_take_all():
    with pytest.raises(InputError, match="larger than the frame"):
        drawn(sizing=Sizing(size=301))
    everything = drawn(sizing=Sizing(size=301, or_all=True))
    assert sorted(everything.rows()["id"]) == sorted(CLINICS.clinic) and everything.rows(spares=True).empty


def test_duplicate_ids_and_unreadable_amounts_are_refused():
    with pytest.raises(InputError, match="duplicate"):
        drawn(CLINICS.replace({"C7": "C8"}))
    with pytest.raises(InputError, match="row 3"):
        drawn(CLINICS.assign(cost=["5", "6", "19x5", *["7"] * 297]), paid="cost")


def test_an_audit_leaves_out_negative_and_unpaid_amounts_and_says_so():
    table = CLINICS.assign(cost=[-40, 0, None, *CLINICS.cost[3:]])
    manifest = drawn(table, Sizing(size=297), paid="cost")
    assert set(manifest.rows()["id"]) == set(CLINICS.clinic[3:])
    assert manifest.reconciliation[1] == Step("Nothing paid, or a negative payment", 3, -40)


def test_the_promised_precision_is_delivered():
    sizing = Sizing(cv=cv_for(0.25, 0.9), error_rate=0.3)
    frame, random = Frame.build(CLINICS, DESIGN, "cost"), np.random.default_rng(0)
    strata = [part["paid"].to_numpy() for _, part in frame.units.groupby("stratum")]
    sizes, errors = sizer(frame, sizing).allocation(), []
    for _ in range(2_000):
        overpaid = [paid * (random.random(len(paid)) < 0.3) for paid in strata]
        parts = zip(overpaid, sizes, strict=True)
        errors.append(sum(len(o) * random.choice(o, n, replace=False).mean() - o.sum() for o, n in parts))
    assert 1.645 * np.std(errors) / (0.3 * CLINICS.cost.sum()) == pytest.approx(0.25, rel=0.05)


def test_next_years_frame_needs_no_outcome():
    sizing = Sizing(cv=0.05)
    assert drawn(CLINICS.drop(columns="cost"), sizing).strata == drawn(CLINICS, sizing).strata


def test_costs_response_and_regions_shape_the_allocation():
    def sizes(**settings):
        return [stratum.sampled for stratum in drawn(sizing=Sizing(cv=0.05, **settings)).strata]

    assert sizes(costs=(1, 9))[1] < sizes()[1]
    assert sum(sizes(response=(0.5,))) == pytest.approx(2 * sum(sizes()), abs=2)
    rows = drawn(sizing=Sizing(size=30, region_minimum=9), region="area").rows()
    assert rows["area"].value_counts().to_dict() == {"south": 21, "north": 9}
    assert rows["weight"].sum() == pytest.approx(300)
    with pytest.raises(InputError, match="one for each of the 2 strata"):
        sizes(costs=(1, 2, 3))


def test_a_probe_gives_the_rate_of_whole_errors_that_is_as_variable():
    paid = np.full(10, 80.0)
    assert probe_rate(paid, paid * (np.arange(10) < 3)) == pytest.approx(0.3)
    assert probe_rate(paid, paid * 0.2) == pytest.approx(1)
    with pytest.raises(InputError, match="expected error rate"):
        probe_rate(paid, paid * 0)


def test_the_memo_is_self_contained_and_keeps_text_as_text():
    table = CLINICS.assign(area=CLINICS.area.replace({"north": "<img src=x>"}))
    memo = methods_memo(drawn(table, Sizing(size=30, region_minimum=9), paid="cost", region="area"))
    assert "<img" not in memo and "&lt;img" in memo and "http" not in memo.replace("http-equiv", "")
    assert "4967669.23" in memo and "Rare, large underpayments" in memo


def lines_table():
    rows = [
        ("P", "A", "1", "b1", "2024-01-05", "X", 100.10),
        ("P", "A", "2", "b1", "2024-01-05", "Y", 20.0),
        ("P", "B", "1", "b2", "2024-02-01", "X", 60.0),
        ("P", "B", "1", "b2", "2024-02-01", "X", -60.0),
        ("P", "C", "1", "b2", "2024-03-01", "X", -5.0),
        ("P", "D", "1", "b3", "2023-12-31", "X", 7.0),
        ("P", "E", "1", "b3", None, "X", 9.0),
        ("P", None, "1", "b3", "2024-04-01", "X", 11.0),
        ("P", "F", "1", "b4", "2024-04-01", "X", 13.0),
        ("P", "G", "1", "b1", "2024-12-31", "X", 17.0),
        ("Q", "H", "1", "b1", "2024-01-05", "X", 500.0),
        (None, "I", "1", "b1", "2024-01-05", "X", 1.0),
    ]
    names = ["provider_id", "claim_id", "line_number", "beneficiary_id", "service_date", "code", "paid"]
    lines = pd.DataFrame(rows, columns=names).assign(modifier="", payer="", claim_total=False, source_row=range(2, 14))
    lines = lines.assign(claim_type="professional", end_date=pd.NaT, admission_date=pd.NaT, discharge_date=pd.NaT)
    return Table(lines.assign(service_date=pd.to_datetime(lines["service_date"]), line_id=lines.index))


def test_the_universe_reconciles_with_the_file():
    universe = Universe("P", "claim", date(2024, 1, 1), date(2024, 12, 31), ("x",), {"patient": ("b4",)})
    units, steps = universe_units(lines_table(), universe, [Step("Voided", 2, 3.0)])
    assert dict(zip(units["id"], units["paid"], strict=True)) == {"A": 100.10, "G": 17.0}
    assert [(step.label, step.rows, step.paid) for step in steps] == [
        ("In the file", 14, 676.10),
        ("Voided", 2, 3),
        ("Other providers", 2, 501),
        ("No date of service", 1, 9),
        ("Outside the dates", 1, 7),
        ("Other codes", 1, 20),
        ("No claim id", 1, 11),
        ("Already audited patients", 1, 13),
        ("Nothing paid", 2, 0),
        ("Negative payment", 1, -5),
        ("In the universe", 2, 117.10),
    ]


def test_lines_and_patients_as_units():
    patients, _ = universe_units(lines_table(), Universe("P", "patient"))
    assert dict(zip(patients["id"], patients["paid"], strict=True)) == {"b1": 137.10, "b3": 27, "b4": 13}
    lines, _ = universe_units(lines_table(), Universe("P", "line", start=date(2024, 2, 1), end=date(2024, 4, 1)))
    assert sorted(lines["id"]) == ["B/1#2", "F/1", "row 9/1"]
    with pytest.raises(InputError, match=r"other codes \(10 rows\)"):
        universe_units(lines_table(), Universe("P", codes=("Z",)))


def test_a_universe_too_large_for_rat_stats_is_drawn_with_sha_256_and_says_so():
    table = pd.DataFrame({"clinic": np.arange(10_000).astype(str), "beds": 1, "cost": 1.0 + np.arange(10_000)})
    manifest = Manifest.from_json(drawn(table, Sizing(size=2)).to_json())
    verify(Frame.build(table, DESIGN).units, manifest)
    assert manifest.generator_name == "sha-256" and "generator was not used" in methods_memo(manifest)


def test_ranges_of_payments_are_written_in_dollars():
    rules = Rules.from_cuts({"paid": [1500, 42.5]})
    assert paid_ranges(rules) == ["Paid under $42.50", "Paid $42.50 to under $1,500", "Paid $1,500 or more"]
    assert paid_ranges(Rules.from_cuts({"paid": []})) == ["All units"]
