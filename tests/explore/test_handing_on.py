"""A view as an office's own check, and as an audit's universe."""

from dataclasses import replace

import pandas as pd
import pytest

from engine.analyses.samples import Request, frame_for
from engine.casework import audits
from engine.casework.demands import audits_of
from engine.casework.leads import current_queue
from engine.casework.report import current_report
from engine.core import filters
from engine.core.access_log import access_log
from engine.core.filters import Filter
from engine.core.permissions import Role
from engine.core.tokens import token_for
from engine.data import add_files, load_dataset
from engine.errors import InputError
from engine.explore.saved import SavedCheck, save_check, saved_checks, stop_using
from engine.explore.selection import Selection
from engine.explore.view import View
from engine.sampling.manifest import Manifest, Recipe
from engine.sampling.sizing import Sizing
from engine.sampling.universe import Universe

GOLD = Selection.of(**{"file:Tier": "Gold"})


def month(workspace, path, *rows):
    header = ["claim_id", "provider_id", "beneficiary_id", "service_date", "code", "paid", "Tier"]
    pd.DataFrame(rows, columns=header).to_csv(path, index=False)
    return load_dataset(workspace, add_files(workspace, "Plan A", [path]).id)


def at_risk(dataset):
    return dict(current_queue(dataset).leads.frame()[["provider_id", "at_risk"]].to_numpy())


def test_a_saved_check_counts_each_months_lines_once_until_it_is_stopped(workspace, tmp_path, cli):
    first = ["C1", "P1", "PAT1", "2023-01-05", "99215", 700, "Gold"]
    january = month(workspace, tmp_path / "1.csv", first, ["C2", "P2", "PAT2", "2023-01-05", "99215", 900, "Tin"])
    gold, theirs = SavedCheck("Gold plan", GOLD), SavedCheck("One patient", Selection.of(beneficiary_id="PAT1"))
    for check in (gold, gold, theirs):
        save_check(january, check)
    assert at_risk(january) == {"P1": 700}

    february = month(workspace, tmp_path / "2.csv", ["C3", "P2", "PAT3", "2023-02-05", "99213", 800, "Gold"])
    assert at_risk(february) == {"P1": 700, "P2": 800}
    assert cli("leads", "--dataset", "Plan A", "--out", tmp_path / "out").status == 0
    leads = pd.read_csv(tmp_path / "out/leads.csv").set_index("provider_id")
    assert (leads.change["P2"], leads.kinds["P2"]) == ("new", "saved")
    report = current_report(february, "P1")
    assert "Gold plan" in report and "PAT1" not in report

    stop_using(february, gold)
    assert at_risk(february) == {"P1": 700} and saved_checks(february) == (theirs,)


def test_a_file_without_a_checks_column_is_not_taken_for_blanks(workspace, tmp_path):
    january = month(workspace, tmp_path / "1.csv", ["C1", "P1", "PAT1", "2023-01-05", "99215", 700, "Tin"])
    assert next(run for run in current_queue(january).runs if run.check.name == "saved").obstacle
    save_check(january, SavedCheck("Not gold", Selection((Filter("file:Tier", ("Gold",), filters.IS_NOT),))))
    month(workspace, tmp_path / "2.csv", ["C2", "P2", "PAT2", "2023-02-05", "99215", 800, None])
    renamed = "claim_id,provider_id,beneficiary_id,service_date,code,paid,Band\nC3,P3,PAT3,2023-03-05,99215,900,Gold\n"
    (tmp_path / "3.csv").write_text(renamed, encoding="utf-8")
    march = load_dataset(workspace, add_files(workspace, "Plan A", [tmp_path / "3.csv"]).id)
    assert at_risk(march) == {"P1": 700, "P2": 800}
    assert any("“Not gold” did not look at 3.csv" in note for note in current_queue(march).evidence.notes)


def test_what_cannot_be_saved_is_refused_and_a_lost_column_is_named(claims):
    dataset = claims({"Tier": "Gold"})
    save_check(dataset, SavedCheck("Gold", GOLD))
    refused = {"name": SavedCheck(" ", GOLD), "filter": SavedCheck("All", Selection())}
    refused["already"] = SavedCheck("GOLD", Selection.of(code="1"))
    for words, check in refused.items():
        with pytest.raises(InputError, match=words):
            save_check(dataset, check)
    with pytest.raises(InputError):
        save_check(load_dataset(replace(dataset.workspace, role=Role.VIEWER), dataset.id), SavedCheck("Mine", GOLD))
    without_plan = replace(claims({}, name="other.csv"), entry=dataset.entry)
    assert any("“Gold” did not run" in note for note in current_queue(without_plan).evidence.notes)


@pytest.fixture
def plans(claims):
    lines = [{"paid": 50.0 + n, "beneficiary_id": f"B{n}", "Tier": "Gold" if n % 3 else "Tin"} for n in range(1, 61)]
    return claims(*lines, {"provider_id": "P2", "Tier": "Gold"})


def test_a_view_is_an_audits_universe_through_its_manifest(plans):
    universe = Universe("P1", strata=1, filters=GOLD.filters, filters_in_words=GOLD.words(plans))
    manifest, frame = audits.draw_sample(plans, Request(Recipe(universe=universe), Sizing(size=10)), 1)
    assert set(frame.units["id"]) == {f"C{n}" for n in range(1, 61) if n % 3}
    steps = {step.label: step.rows for step in manifest.reconciliation}
    assert steps == {"In the file": 61, "Other providers": 1, "Outside the view": 20, "In the universe": 40}
    assert Manifest.from_json(manifest.to_json()) == manifest and audits.changes_since(plans, manifest) == ""

    audits.draw_sample(plans, Request(Recipe(universe=Universe("P1", strata=1)), Sizing(size=10)), 1)
    whole, viewed = audits_of(plans, "P1")
    assert "Gold" in viewed.scope and "Gold" not in whole.scope


def test_a_refund_stays_in_the_universe_with_the_line_that_it_corrects(claims):
    dataset = claims({"paid": 900.0}, {"claim_id": "C1", "paid": -200.0}, {"paid": 600.0}, {"paid": 5.0})
    large = Universe("P1", strata=1, filters=(Filter("paid", ("500", ""), filters.NUMBER_RANGE),))
    units = frame_for(dataset, Request(Recipe(universe=large), Sizing(size=2))).units
    assert dict(units[["id", "paid"]].to_numpy()) == {"C1": 700, "C3": 600}


def test_draw_keeps_a_sent_view_with_its_provider_until_it_is_dropped(plans, page):
    def heading(app):
        return next(text.value for text in app.markdown if text.value.startswith(("**Draw", "**Review")))

    assert "40 claims" in heading(page("draw", plans, provider="P1", lines=token_for(plans, GOLD)))
    app = page("draw", plans, provider="P1")
    assert "40 claims" in heading(app)
    next(button for button in app.button if button.label == "Audit all its lines").click().run()
    assert "60 claims" in heading(app)
    assert "does not know the view" in page("draw", plans, provider="P1", lines="0" * 20).warning[0].value


def test_a_viewer_explores_and_is_logged_but_cannot_change_the_checks(plans, page):
    save_check(plans, SavedCheck("Gold", GOLD))
    seen = load_dataset(replace(plans.workspace, role=Role.VIEWER), plans.id)
    token = token_for(seen, View(GOLD, ("provider_id",)))
    app = page("explore", seen, view=token)
    assert app.dataframe[0].value.lines.tolist() == [40, 1]
    assert [button.disabled for button in app.button if button.label in ("Save the check", "Stop using it")] == [
        True
    ] * 2
    assert access_log(seen.workspace).what.tolist() == [f"Explore {token}"]
