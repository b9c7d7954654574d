from datetime import date
from itertools import product

import numpy as np
import pandas as pd
import pytest

from engine.analyses.rings import RingPeriods, RingSettings, new_rings, rings
from engine.checks.ring import SharedPatients
from engine.checks.shared.runs import run
from engine.data import open_dataset
from engine.data.demo import demo_simulation, paper_dataset
from engine.data.simulator.market import MarketShape, simulate_market
from engine.errors import InputError
from engine.figures.rings import ring_block


def teams(report):
    """The scheme and number of the planted team that each ring is, exactly."""
    planted = demo_simulation().planted.groupby(["scheme", "group"])["provider_id"].agg(frozenset)
    by_members = {members: team for team, members in planted.items()}
    return [by_members[frozenset(report.provider_ids(ring))] for ring in report.rings["ring"]]


def test_the_demos_strangers_rank_above_its_honest_teams(demo):
    report = rings(demo, RingSettings())
    assert report.teams.empty
    assert [scheme for scheme, _ in teams(report)] == ["ring"] * 3 + ["nursing home team", "group practice"]
    assert list(report.rings["signs"] != "") == [False] * 3 + [True] * 2
    assert list(report.rings["one_organisation"]) == [False] * 4 + [True]


def test_dollars_and_shared_patients_match_the_claims(demo):
    report, claims = rings(demo, RingSettings()), demo_simulation().claims
    for ring in report.rings.itertuples():
        members = report.members[report.members["ring"] == ring.ring]
        theirs = claims[claims["provider_id"].isin(members["id"])]
        assert ring.paid == pytest.approx(theirs.loc[theirs["beneficiary_id"].isin(members["id"]), "paid"].sum())
        assert list(members.groupby("role")["paid"].sum()) == pytest.approx([ring.paid] * 2)
        listed = theirs[theirs["beneficiary_id"].isin(members["id"])].groupby("beneficiary_id")["provider_id"].nunique()
        assert (ring.beneficiaries, ring.shared) == (len(listed), (listed >= ring.at_least).sum())
        assert f"a list of {len(listed)} patients" in ring.sentence
        assert ring_block(report, ring.ring).layout.xaxis.title.text == f"The ring's {len(listed)} patients"


def test_only_the_ring_that_began_last_year_is_new(demo):
    report = new_rings(demo, RingPeriods(date(2024, 1, 1)))
    assert [team for team, new in zip(teams(report), report.rings["new"], strict=True) if new] == [("ring", 1)]
    pd.testing.assert_frame_equal(report.rings.drop(columns="new"), rings(demo, RingSettings()).rings)


def town(workspace, tmp_path, *groups):
    """A thousand patients of sixty providers over two years, and then each group's lines."""
    rng = np.random.default_rng(0)
    lines = pd.DataFrame(
        {"provider_id": rng.integers(60, size=2_500), "beneficiary_id": rng.integers(1_000, size=2_500)}
    )
    lines = pd.concat([lines.assign(day=rng.integers(730, size=len(lines))), *groups]).assign(paid=100)
    lines["service_date"] = pd.Timestamp("2022-01-01") + pd.to_timedelta(lines.pop("day"), "D")
    lines.to_csv(tmp_path / "town.csv", index=False)
    return open_dataset(workspace, [tmp_path / "town.csv"])


def group(providers, patients, same_day=False, days=(0, 730)):
    rng = np.random.default_rng(providers[0])
    lines = pd.DataFrame(product(providers, patients), columns=["provider_id", "beneficiary_id"])
    lines["day"] = lines["beneficiary_id"] if same_day else rng.integers(*days, size=len(lines))
    return lines.sample(frac=0.85, random_state=0)


def test_a_same_day_team_ranks_last_and_makes_no_lead(workspace, tmp_path):
    dataset = town(workspace, tmp_path, group(range(4), range(90), same_day=True), group(range(4, 8), range(100, 140)))
    report = rings(dataset, RingSettings())
    assert list(report.groups.values()) == [set("4567"), set("0123")]
    assert list(report.rings["same_day_team"]) == [False, True]
    evidence = run(dataset, SharedPatients())[1]
    assert set(evidence.findings.frame()["id"]) == set("4567")
    assert "left out 1 group working as a team" in evidence.notes[-1]


def test_a_ring_names_who_sends_its_patients(workspace, tmp_path):
    lines = group(range(4), range(40))
    lines["referring_id"] = np.where(lines["beneficiary_id"] < 30, "Recruiter", lines["provider_id"].astype(str))
    report = rings(town(workspace, tmp_path, lines), RingSettings())
    listed = report.members.query("role == 'beneficiary'")["id"].astype(int)
    sent = report.signs.set_index("topic")["finding"]["Who sends the patients"]
    assert sent.startswith(
        f"Recruiter is named as the referrer for {(listed < 30).sum()} of the {len(listed)} patients"
    )
    assert sent.count("is named") == 1


@pytest.mark.parametrize("another", [False, True])
def test_a_ring_that_only_the_later_period_shows_is_listed_too(workspace, tmp_path, another):
    """In the first year its providers saw a third of the town, which is a market and no ring."""
    groups = [group(range(4), range(400), days=(0, 365)), group(range(4), range(500, 540), days=(365, 730))]
    groups += [group(range(10, 14), range(600, 650), days=(365, 730))] * another
    dataset = town(workspace, tmp_path, *groups)
    report = new_rings(dataset, RingPeriods(date(2023, 1, 1)))
    assert len(rings(dataset, RingSettings()).rings) == another
    assert report.groups[1 + another] == set("0123") and report.rings["new"].all()
    assert f"(number {1 + another})" in report.notes[0]


def test_a_split_outside_the_claims_is_refused(demo):
    with pytest.raises(InputError, match="both before 2030-01-01"):
        new_rings(demo, RingPeriods(date(2030, 1, 1)))


def test_the_papers_example_has_no_rings(workspace):
    report = rings(paper_dataset(workspace.demo()), RingSettings())
    assert report.rings.empty
    assert list(report.members.columns[:4]) == ["ring", "role", "id", "probability"]


def test_bare_links_in_any_order_give_the_same_rings(workspace, tmp_path):
    links = simulate_market(MarketShape(300, 5_000, 25_000, 2, rings=2), 7).links()[["provider_id", "beneficiary_id"]]
    links = pd.concat([links, pd.DataFrame({"provider_id": links["provider_id"].unique(), "beneficiary_id": "ANYONE"})])
    reports = []
    for seed in (1, 2):
        links.sample(frac=1, random_state=seed).to_csv(path := tmp_path / f"{seed}.csv", index=False)
        reports.append(rings(open_dataset(workspace, [path]), RingSettings()))
    pd.testing.assert_frame_equal(reports[0].members, reports[1].members)
    assert len(reports[0].rings) == 2
    assert reports[0].rings["paid"].isna().all()
    assert "1 patient id with more than 200 providers" in reports[0].notes[0]
