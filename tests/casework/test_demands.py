"""One figure for one universe, through a probe, spares, a second sample and appeals; and totals of several audits."""

import io
import zipfile
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from engine.analyses.samples import Request
from engine.casework import audits, reviews
from engine.casework.demands import audits_of
from engine.casework.packet import appeal_packet
from engine.casework.totals import total_of
from engine.core.records import Conflict
from engine.data import open_dataset
from engine.sampling.manifest import Recipe
from engine.sampling.programmes import OURS, PRESETS
from engine.sampling.sizing import Sizing
from engine.sampling.universe import Period, Universe
from engine.sampling.workbook import review_sheet

NUMBERS = np.arange(120)
CLAIMS = pd.DataFrame(
    {
        "claim_id": [f"C{number}" for number in NUMBERS],
        "provider_id": "P1",
        "beneficiary_id": [f"SECRET{9000 + number % 40}" for number in NUMBERS],
        "service_date": [f"2024-{number % 12 + 1:02}-10" for number in NUMBERS],
        "code": "99215",
        "paid": 100.0,
    }
)
UNPAID = CLAIMS[:3].assign(claim_id=["U1", "U2", "U3"], paid=0.0, code="99213")


@pytest.fixture
def dataset(workspace, tmp_path):
    pd.concat([CLAIMS, UNPAID]).to_csv(tmp_path / "claims.csv", index=False)
    return open_dataset(workspace, [tmp_path / "claims.csv"])


def drawn(dataset, size, seed=1, programme=OURS, **limits):
    recipe = Recipe(universe=Universe("P1", strata=1, **limits), programme=programme)
    return audits.draw_sample(dataset, Request(recipe, Sizing(size=size, or_all=True)), seed, spares=2)[0]


def reviewed(dataset, manifest, allowed=0.6, **columns):
    rows = review_sheet(manifest).astype({"stratum": "str"})
    review = reviews.Review(rows.assign(audited=rows["paid"] * allowed, **columns), manifest)
    reviews.save_review(dataset.entry, review)
    return review


def test_a_probe_and_a_second_sample_give_one_figure_that_keeps_what_was_proven(dataset):
    probe = drawn(dataset, 20)
    (audit,) = audits_of(dataset, "P1")
    assert audit.demand is None and len(audit.units) == 20 and "waiting" in audit.sentence
    reviewed(dataset, probe, reason="Incorrect code", corrected_code="99213")
    second = drawn(dataset, 30, audited=audits.already_audited(dataset, "P1"))
    assert audits_of(dataset, "P1")[0].leading.manifest == probe
    own = reviewed(dataset, second).audit().projection

    (audit,) = audits_of(dataset, "P1")
    assert (audit.key, audit.size, audit.paid, len(audit.results)) == (probe.key, 120, 12_000, 50)
    assert audit.demand == pytest.approx(own.demand + 20 * 40) and audit.projection.estimate == 120 * 40
    assert audit.period == Period(date(2024, 1, 10), date(2024, 12, 10))
    assert "the 120 claims from 10 January 2024 to 10 December 2024 were" in audit.sentence and "$800.00" in audit.story
    known = audit.results.merge(CLAIMS, left_on="id", right_on="claim_id")
    assert known["patient"].eq(known["beneficiary_id"]).all() and known["first_date"].eq(known["service_date"]).all()
    assert known["reason"].value_counts()["Incorrect code"] == 20

    reviewed(dataset, probe, allowed=np.where(np.arange(20) < 5, 1, 0.6))
    assert audits_of(dataset, "P1")[0].demand == pytest.approx(audit.demand - 5 * 40)


def test_two_samples_of_one_frame_are_not_added_and_lose_nothing_proven(dataset):
    first, second = drawn(dataset, 60), drawn(dataset, 5, seed=20)
    reviewed(dataset, first)
    reviewed(dataset, second)
    (audit,) = audits_of(dataset, "P1")
    both = {*first.rows()["id"], *second.rows()["id"]}
    assert audit.size == 120 and audit.projection.estimate == 4_800 and 40 * len(both) <= audit.demand < 4_800


def test_a_clean_second_sample_of_one_frame_does_not_deny_what_the_first_found(dataset):
    first, second = drawn(dataset, 60), drawn(dataset, 5, seed=20)
    reviewed(dataset, first)
    reviewed(dataset, second, allowed=1)
    (audit,) = audits_of(dataset, "P1")
    overpaid = len({*first.rows()["id"]} - {*second.rows()["id"]})
    projection = audit.projection
    assert audit.demand == 40 * overpaid and projection.errors == overpaid
    assert audit.demand <= projection.estimate <= projection.upper_90
    assert f"overpayment of ${40 * overpaid:,}" in audit.sentence and "comes from the last" not in audit.story


def test_a_second_samples_underpayments_count_against_what_a_probe_proved(dataset):
    reviewed(dataset, drawn(dataset, 20))
    reviewed(dataset, drawn(dataset, 30, audited=audits.already_audited(dataset, "P1")), allowed=1.1)
    (audit,) = audits_of(dataset, "P1")
    assert audit.demand == audit.projection.lower_90 == 20 * 40 - 30 * 10 and "confidence" not in audit.sentence


@pytest.mark.parametrize("unit", ["claim", "line", "patient"])
def test_overlapping_audits_count_no_claim_twice(dataset, unit):
    """Both are reviewed in full, so the true total is known."""
    reviewed(dataset, drawn(dataset, 999, end=date(2024, 8, 31)))
    reviewed(dataset, drawn(dataset, 999, unit=unit, start=date(2024, 7, 1)))
    both = audits_of(dataset, "P1")
    total = total_of(dataset, both)
    assert sum(audit.demand for audit in both) == 140 * 40 and "Do not add" in total.sentence
    # A patient with a claim in the other audit is left out whole.
    shared = CLAIMS.loc[CLAIMS["service_date"].between("2024-07", "2024-09"), "beneficiary_id"]
    lost = (CLAIMS["beneficiary_id"].isin(shared) & (CLAIMS["service_date"] > "2024-09")).sum()
    assert total.demand == 40 * (120 - (lost if unit == "patient" else 0))


def test_a_sample_is_extrapolated_only_to_the_claims_that_no_other_audit_counts(dataset):
    reviewed(dataset, drawn(dataset, 999, end=date(2024, 6, 30)))
    whole_year = drawn(dataset, 30)
    reviewed(dataset, whole_year)
    first, second = total_of(dataset, audits_of(dataset, "P1")).parts
    later = (whole_year.rows()["first_date"] > "2024-07").sum()
    assert (first.demand, second.shared) == (2_400, 60) and 40 * later < second.demand < 2_400


def test_audits_of_other_dates_add_up_and_a_measurement_is_no_debt(dataset):
    reviewed(dataset, drawn(dataset, 999, end=date(2024, 6, 30)))
    reviewed(dataset, drawn(dataset, 999, start=date(2024, 7, 1)))
    measured = drawn(dataset, 30, programme=PRESETS["perm"])
    assert measured.universe_size == 123
    reviewed(dataset, measured)
    everything = audits_of(dataset, "P1")
    total = total_of(dataset, everything)
    assert everything[0].demand is None and total.demand == 4_800 and "No claim is in two" in total.sentence


def test_every_changed_review_is_kept_and_none_overwrites_a_colleagues(dataset):
    manifest = drawn(dataset, 10)
    first = reviewed(dataset, manifest)
    reviews.save_review(dataset.entry, replace(first, rows=first.rows[::-1].astype({"paid": int})))
    reviewed(dataset, manifest, allowed=np.where(np.arange(10) < 2, 1, 0.6))
    history = reviews.review_history(dataset.records, manifest.key)
    assert [past.changed for past in history] == [None, 2]
    assert history[0].projection.demand > history[1].projection.demand
    with pytest.raises(Conflict):
        reviews.save_review(dataset.entry, first, seen=1)


def test_the_packet_holds_the_whole_story_and_its_memo_no_patient(dataset):
    abandoned, probe = drawn(dataset, 10, seed=3), drawn(dataset, 20)
    reviewed(dataset, probe)
    second = drawn(dataset, 30, audited=audits.already_audited(dataset, "P1"))
    patient = second.items[0].details["patient"]
    reviewed(dataset, second, reason=f"No visit by {patient}")
    archive = zipfile.ZipFile(io.BytesIO(appeal_packet(dataset, probe.key)))
    assert {name.partition("/")[0] for name in archive.namelist()} == {
        "README.txt",
        abandoned.key,
        probe.key,
        second.key,
    }

    memo = archive.read(f"{second.key}/memo.html").decode()
    for said in (
        *(abandoned.key, "has not been reviewed", probe.key, "seed was typed", dataset.workspace.actor),
        *("10 January 2024", "Precision achieved", "No visit by (withheld)", "Companion Manual", "urn-2"),
        *(f"<td>{claim}</td>" for claim in second.rows()["id"]),
        f"${audits_of(dataset, 'P1')[0].demand:,.2f}",
    ):
        assert said in memo
    assert "SECRET" not in memo
    left_out = pd.read_csv(archive.open(f"{second.key}/left-out.csv"))
    assert left_out["left_out"].value_counts().to_dict() == {"Already audited claims": 20, "Nothing paid": 3}
    assert archive.read(f"{second.key}/ratstats-universe.txt") == b"1 100 30\r\n"
    assert archive.read(f"{second.key}/ratstats-data.txt").splitlines()[-1] == b"30 100.00 60.00"
