"""Each method page's worked example gives the figures of the program, which here are also worked out a second way."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from engine.analyses.coclusters import coclusters
from engine.analyses.rings import RingSettings, rings
from engine.casework.leads import current_queue
from engine.coclustering.settings import PAPER
from engine.data import open_dataset
from engine.data.demo import demo_simulation, paper_dataset
from engine.outliers.pipeline import fit_pipeline
from engine.sampling.appraisal import appraise
from engine.sampling.survey import appraise_survey
from engine.workspace import Workspace


def says(page, *phrases):
    text = " ".join((Path(__file__).parents[1] / f"docs/methods/{page}.md").read_text("utf-8").split())
    assert [phrase for phrase in phrases if phrase not in text] == []


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    """The manual's demo/claims.csv, in an office with no lists or settings."""
    folder = tmp_path_factory.mktemp("worked")
    (folder / "claims.csv").write_bytes(demo_simulation().claims_csv())
    return open_dataset(Workspace.open(folder / "home"), [folder / "claims.csv"])


@pytest.fixture(scope="module")
def queue(dataset):
    return current_queue(dataset)


def finding(queue, provider_id, check):
    return next(each for each in queue.evidence.of(provider_id) if each.check == check)


def lines_of(provider_id):
    claims = demo_simulation().claims
    return claims[claims.provider_id == provider_id]


def test_a_rule_and_the_lead_that_it_makes(queue):
    by_day = lines_of("9000000021").groupby("service_date")[["services", "paid"]].sum()
    long_days = by_day[by_day.services == 26 * 4]
    hours, peers = (finding(queue, "9000000021", check) for check in ("hours", "outlier"))
    assert hours.dollars == pytest.approx(long_days.paid.sum() * 14 / 26)
    says("checks", f"each of {len(long_days)} days", f"${hours.dollars:,.0f}")

    surprise = len(long_days) * (26 / 12 - 1)
    assert hours.strength == pytest.approx(0.45 + (0.97 - 0.45) * surprise / (surprise + 4))
    lead, strength = queue.row("9000000021"), 1 - (1 - hours.strength) * (1 - peers.strength / 2)
    priority = strength**5 * (lead["at_risk"] + 100)
    assert (lead["strength"], lead["priority"], lead["rank"]) == (pytest.approx(strength), pytest.approx(priority), 4)
    says("leads", f"s = {surprise:.1f}", f"{peers.strength:.3f} / 2) = {strength:.3f}", "ranks fourth")
    says("leads", f"${lead['at_risk']:,.0f} is at risk", f"about {round(priority, -3):,.0f}")


def test_a_rate(queue):
    lines, found = lines_of("9000000221"), finding(queue, "9000000221", "unbundling")
    parts, figures = lines[lines.description == "One blood test"], found.figures
    panels = len(parts.drop_duplicates(["beneficiary_id", "service_date"]))
    assert found.dollars == pytest.approx(parts.paid.sum() * (1 - figures["centre"]))
    assert round(figures["surprise"], -1) == 60
    says("checks", f"{panels} of {figures['trials']:.0f} panels", f"its {figures['peers']:.0f} peers", "10⁻⁶⁰")
    says("checks", f"${found.dollars:,.0f}")


def test_a_scan(queue):
    found = finding(queue, "9000000544", "surge")
    paid, expected = lines_of("9000000544").paid.sum(), found.figures["expected"]
    z = math.sqrt(2 * (paid * math.log(paid / expected) - paid + expected) / 1040)
    assert (found.figures["z"], found.dollars) == pytest.approx((z, paid - expected))
    says("checks", f"${expected:,.0f}", f"${paid:,.0f}", f"z = {z:.1f}", f"${paid - expected:,.0f}")


def test_an_outlier(queue):
    found, planted = finding(queue, "9000000120", "outlier"), demo_simulation().planted.set_index("provider_id")
    lines, figures = lines_of("9000000120"), found.figures
    visits = lines[(lines.code == "99214") & (pd.to_datetime(lines.service_date).dt.year == 2023)]
    per_patient = len(visits) / visits.beneficiary_id.nunique()
    assert figures["observed"] == pytest.approx(per_patient)
    above_peers = visits.paid.sum() * (1 - figures["expected"] / per_patient)
    says("outliers", f"is {figures['median']:.2f}", f"1 − {figures['expected']:.2f} / {per_patient:.2f}")
    says("outliers", f"about ${round(above_peers, -3):,.0f}", f"is {figures['tail']:.6f}")
    amounts = found.dollars, figures["excess_low"], figures["excess_high"], planted.overpaid["9000000120"]
    says("outliers", *(f"${amount:,.0f}" for amount in amounts))


def test_a_ring(dataset):
    report, claims = rings(dataset, RingSettings()), demo_simulation().claims
    first, last = report.rings.iloc[0], report.rings.iloc[-1]
    members = report.members.id[report.members.ring == first.ring]
    inside = claims[claims.provider_id.isin(members) & claims.beneficiary_id.isin(members)]
    shared = (inside.groupby("beneficiary_id").provider_id.nunique() >= 3).sum()
    assert (first.shared, first.paid) == (shared, pytest.approx(inside.paid.sum()))
    says("rings", f"{first.providers} providers and a list of {first.beneficiaries} patients. Of those, {shared} saw")
    says("rings", f"give {first.expected:.1f}. Its evidence is {first.evidence:.0f}", f"${first.paid:,.0f}")
    says("rings", f"share {last.beneficiaries} patients with an evidence of {last.evidence:.0f}")
    assert last.one_organisation


def test_the_papers_co_clusters(workspace):
    blocks = coclusters(paper_dataset(workspace), PAPER).blocks
    planted = np.array([0.9, 0.05, 0.1, 0.5, 0.2, 0.8])
    assert (blocks.lower_95 < planted).all() and (planted < blocks.upper_95).all()
    assert blocks["mean"][0] == pytest.approx((blocks.links[0] + 1) / (18 * 120 + 2), abs=0.001)  # A Beta's mean
    says("coclustering", f"{blocks.links[0]:,} of {18 * 120:,}")
    says("coclustering", *(f"{row.mean:.2f} ({row.lower_95:.2f} to {row.upper_95:.2f})" for row in blocks.itertuples()))


def test_a_row_paid_too_much():
    visits, noise = np.arange(500) % 20, np.random.default_rng(0).normal(0, 20, 500)
    noise[0] += 300
    rows = pd.DataFrame(fit_pipeline({"visits": visits}, 50 * visits + noise).rows).nsmallest(2, "log_tail")
    first, second = rows.itertuples()
    assert (first.Index, first.residual) == (0, pytest.approx(noise[0] / noise[1:].std(), rel=0.03))
    says("mars", f"is {first.residual:.1f}", f"{first.probability:.6f}", f"−{-second.residual:.1f}")


def test_an_audit():
    def appraised(size, paid, audited):
        rows = pd.DataFrame({"stratum": "1", "stratum_size": size, "paid": paid, "audited": audited})
        return appraise(rows).projection.summary()

    found = appraised(1000, 100.0, [0.0] * 12 + [100.0] * 28)
    error = math.sqrt(1000 * 960 * np.var([100] * 12 + [0] * 28, ddof=1) / 40)
    conventional = 30_000 - stats.t.ppf(0.9, 39) * error
    assert found["conventional_lower_90"] == pytest.approx(conventional, abs=0.01)
    says("sampling", f"${error:,.0f}", f"${conventional:,.0f}", f"${found['lower_90']:,.0f}")

    # The imagined unit, worth -$52.50, takes a Beta(1, 20) share of the unreviewed visits.
    limit = appraised(2000, 105.0, [73.0] * 20)["lower_90"]
    assert limit == pytest.approx(64_000 - 1980 * (32 + 52.5) * stats.beta.ppf(0.9, 1, 20), rel=0.01)
    says("sampling", f"${limit:,.0f}")


def test_a_survey():
    small = pd.DataFrame({"stratum": "small", "stratum_size": 800, "lab": [1] * 10 + [0] * 30 + [None] * 10})
    large = pd.DataFrame({"stratum": "large", "stratum_size": 200, "lab": [1] * 15 + [0] * 5})
    found = appraise_survey(pd.concat([small, large], ignore_index=True), "lab").estimates.iloc[0]
    effective = 1000**2 / (40 * 20 * 19 + 20 * 10 * 9)  # (Σ w)² / Σ w (w - 1)
    yes, no = 0.35 * effective, 0.65 * effective
    lower, upper = stats.beta.ppf([0.025, 0.975], [yes, yes + 1], [no + 1, no])
    assert (found.total, found.mean_lower_95, found.mean_upper_95) == pytest.approx((350, lower, upper), abs=0.001)
    says("surveys", "= 350 clinics", f"{found.mean_lower_95:.1%} to {found.mean_upper_95:.1%}")
