import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from engine.analyses.outliers import default_settings, outliers
from engine.casework.leads import QueueSettings
from engine.casework.profiles import profile_under
from engine.casework.report import current_report
from engine.data import open_dataset
from engine.outliers.findings import peer_group
from engine.profiles import wording
from engine.profiles.provider import Profile
from engine.workspace import Workspace


@pytest.fixture(scope="module")
def market(tmp_path_factory):
    """Two specialties and a lone dentist. P0 is paid twenty times the usual, and R0 to R11 only order."""
    folder, rng, size = tmp_path_factory.mktemp("market"), np.random.default_rng(3), 3000
    provider = rng.integers(0, 31, size)
    lines = pd.DataFrame(
        {
            "claim_id": [f"C{number}" for number in range(size)],
            "provider_id": [f"P{number}" for number in provider],
            "specialty": np.select([provider < 15, provider < 30], ["Psychology", "Cardiology"], "Dentistry"),
            "beneficiary_id": [f"PAT{number}" for number in rng.integers(1, 300, size)],
            "service_date": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 90, size), "D"),
            "code": rng.choice(["99212", "99213", "99215", "90834", "96130"], size, p=[0.2, 0.4, 0.02, 0.37, 0.01]),
            "modifier": rng.choice(np.array(["25", "25 59", None]), size, p=[0.1, 0.01, 0.89]),
            "referring_id": rng.choice(np.array([*(f"R{number}" for number in range(12)), "P1", None]), size),
            "paid": rng.integers(40, 120, size) * np.where(provider == 0, 20.0, 1),
        }
    )
    lines.to_csv(folder / "claims.csv", index=False)
    return open_dataset(Workspace.open(folder / "home"), [folder / "claims.csv"]), lines


def by_pandas(lines, who):
    """Each measure for each provider. A blank is one who is left out of that comparison."""
    each = lines.groupby(who)
    paid, patients = each.paid.sum(), each.beneficiary_id.nunique()
    visits = lines[lines.code.str.startswith("992")]
    found = {
        "paid": paid,
        "paid_per_period": paid / each.service_date.agg(lambda days: days.dt.month.nunique()),
        "services": each.size(),
        "patients": patients,
        "paid_per_patient": paid / patients,
        "services_per_patient": each.size() / patients,
        "busiest_day": lines.groupby([who, "service_date"]).beneficiary_id.nunique().groupby(who).max(),
        "paid_on_orders": lines[lines.referring_id != lines.provider_id].groupby("referring_id").paid.sum(),
        "visit_level": visits.code.str[-1].astype(int).groupby(visits[who]).mean(),
    }
    for code in lines.code.unique():
        found[f"code_{code}"] = lines[lines.code == code].groupby(who).paid.sum()
        found[f"level_{code}"] = (visits.code == code).groupby(visits[who]).mean()
    for modifier in ("25", "59"):
        found[f"modifier_{modifier}"] = lines.modifier.str.contains(modifier, na=False).groupby(lines[who]).mean()
    return pd.DataFrame(found)


@pytest.mark.parametrize(("provider", "peers"), [("P0", 14), ("P1", 14), ("P30", 30), ("R3", 12)])
def test_every_figure_is_what_pandas_gives(market, provider, peers):
    dataset, lines = market
    profile = Profile.open(dataset, provider, None)
    who = "referring_id" if provider == "R3" else "provider_id"
    lines = lines[lines.referring_id != lines.provider_id] if provider == "R3" else lines
    everyone = by_pandas(lines, who)
    assert len(profile.peers.ids) == peers and profile.peers.is_mixed == (provider == "P30")
    rows = pd.concat([profile.overall, profile.habits, profile.codes])
    assert {"paid", "patients", "busiest_day", "visit_level", "level_99213", "modifier_25", "code_90834"} <= set(
        rows.measure
    )
    for row in rows.itertuples():
        own, others = everyone[row.measure][provider], everyone[row.measure][profile.peers.ids].dropna()
        assert (row.value, row.peers) == (pytest.approx(own), len(others)), row.measure
        if len(others):
            expected = [*others.quantile([0.1, 0.5, 0.9]), stats.percentileofscore(others, own, "mean")]
            assert [row.peer_low, row.peer_median, row.peer_high, row.percentile] == pytest.approx(expected, abs=1e-8)
    monthly = lines.groupby([lines.service_date.dt.month, who]).paid.sum().unstack()
    assert profile.trend.value.tolist() == monthly[provider].tolist()
    assert profile.trend.peer_median.tolist() == monthly[profile.peers.ids].median(axis=1).tolist()


def test_orders_run_both_ways_and_leave_out_its_own(market):
    dataset, lines = market
    profile, others = Profile.open(dataset, "P1", None), lines[lines.referring_id != lines.provider_id]
    for rows, own, partner in (
        (profile.payees, "referring_id", "provider_id"),
        (profile.orderers, "provider_id", "referring_id"),
    ):
        expected = others[others[own] == "P1"].groupby(partner).paid.sum()
        assert dict(rows[["provider_id", "paid"]].to_numpy()) == expected.to_dict()


def test_its_peers_are_those_that_outliers_names(demo):
    model = outliers(demo, default_settings(demo))
    provider = model.providers.frame().provider_id.iloc[0]
    peers, named = profile_under(demo, QueueSettings.current(demo), provider).peers, peer_group(model, provider)
    assert (sorted(peers.ids), peers.description) == (named.provider_ids, named.description)


def test_the_page_and_the_report_say_how_it_compares(market, page):
    dataset, lines = market
    paid = lines[lines.specialty == "Psychology"].groupby("provider_id").paid.sum()
    said = wording.finding(Profile.open(dataset, "P0", None))
    assert f"{paid['P0'] / paid.drop('P0').median():.0f} times the median" in said and "dollars a patient" in said
    report = current_report(dataset, "P0")
    assert wording.finding(profile_under(dataset, QueueSettings.current(dataset), "P0")) in report
    assert f">${paid['P0']:,.0f}<" in report and "Services with modifier 25" in report
    assert "Its orders came to" in current_report(dataset, "R3")
    app = page("provider", dataset, provider="R3")
    assert any("Its orders came to" in text.value for text in app.markdown)
    app.query_params["provider_tab"] = "Source rows"
    assert len(app.run().dataframe[0].value) == (lines.referring_id == "R3").sum()


def test_one_with_neither_visits_nor_modifiers_is_compared_too(claims):
    dataset = claims(*({"provider_id": f"P{n}", "code": "36415", "paid": 10.0 + n} for n in range(12)))
    profile = Profile.open(dataset, "P11", None)
    assert "It is in their top 5% for paid" in wording.finding(profile)
    assert "fewer than 30 services" in " ".join(wording.cautions(profile))


def test_a_prescriber_is_never_said_to_have_been_paid(workspace, tmp_path):
    rows = [f"{9000000000 + n},Lee {n},Cardiology,Apixaban,20,{1000 * 2**n}" for n in range(12)]
    header = "Prscrbr_NPI,Prscrbr_Last_Org_Name,Prscrbr_Type,Gnrc_Name,Tot_Clms,Tot_Drug_Cst"
    (tmp_path / "part_d.csv").write_text("\n".join([header, *rows]), encoding="utf-8")
    dataset = open_dataset(workspace, [tmp_path / "part_d.csv"])
    assert "top 5% for dollars ordered" in wording.finding(Profile.open(dataset, "9000000011", None))
    report = current_report(dataset, "9000000011")
    assert "ordered $2,048,000 on 1 line" in report and "paid $2,048,000" not in report.lower()


def profile_json(cli, path, content, provider):
    path.write_text(content, encoding="utf-8")
    outcome = cli("profile", path, "--provider", provider)
    assert outcome.status == 0, outcome.err
    result = json.loads(outcome.out)
    return result, {row["measure"]: row for row in result["measures"]}


def test_the_command_never_adds_up_a_summarys_patients(cli, tmp_path):
    rows = [f"P{n},{code},{30 + n},{20 + n},{1000 + 100 * n}" for n in range(12) for code in ("99213", "99214")]
    content = "\n".join(["provider_id,code,services,beneficiaries,paid", *rows])
    result, measures = profile_json(cli, tmp_path / "summary.csv", content, "P11")
    assert [measures["paid"][key] for key in ("value", "peer_median", "percentile", "peers")] == [4200, 3000, 100, 11]
    assert (measures["patients"]["value"], measures["patients"]["label"]) == (31, "Patients (at least)")
    assert "cannot be added" in " ".join(result["notes"]) and "busiest_day" not in measures
    assert cli("profile", tmp_path / "summary.csv", "--provider", "nobody").status == 2


@pytest.mark.parametrize(("content", "paid"), [("provider_id,paid\nP1,5\n", 5), ("provider_id\nP1\nP2\n", None)])
def test_the_command_gives_null_for_what_cannot_be_known(cli, tmp_path, content, paid):
    _, measures = profile_json(cli, tmp_path / "bare.csv", content, "P1")
    assert [measures[name]["value"] for name in ("paid", "patients", "paid_per_patient")] == [paid, None, None]
    assert (measures["paid"]["percentile"], measures["paid"]["peers"]) == (None, 0)
