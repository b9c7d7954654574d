import json

import numpy as np
import pandas as pd
import pytest

from engine.sampling.generator import random_numbers

UNIVERSE = pd.DataFrame(
    {
        "Frame No": range(1, 201),
        "ICN": [f"00{number}" for number in np.random.default_rng(0).permutation(200) + 7000],
        "Paid Amount": np.round(np.random.default_rng(1).lognormal(5, 0.5, 200), 2),
        "Stratum": np.tile([1, 1, 1, 2], 50),
    }
)


def their_results():
    """Ten from each stratum, sorted by payment from the largest, with seeds 11 and 22."""
    ordered = UNIVERSE.sort_values("Paid Amount", ascending=False, kind="stable")
    parts = [
        own.iloc[np.array(random_numbers(11.0 * stratum, 1, len(own), 10)[0]) - 1]
        for stratum, own in ordered.groupby("Stratum")
    ]
    rows = pd.concat(parts, ignore_index=True)
    return rows.assign(Overpayment=rows["Paid Amount"].where(rows.index % 4 > 0, 0))


@pytest.fixture
def recheck(cli, tmp_path):
    def run(results, *options, status=0):
        UNIVERSE.to_csv(tmp_path / "universe.csv", index=False)
        results.to_csv(tmp_path / "results.csv", index=False, sep=";")
        outcome = cli("recheck", tmp_path / "universe.csv", tmp_path / "results.csv", *options)
        assert outcome.status == status, outcome.err
        return outcome.err if status else json.loads(outcome.out)

    return run


def test_a_sound_sample_repeats_and_its_figure_is_the_textbooks(recheck):
    results = their_results()
    found = recheck(results, "--seed", "11,22", "--sort", "-Paid Amount", "--stated", 99_999)
    overpaid, sizes = results.groupby("Stratum")["Overpayment"], np.array([150, 50])
    estimate, variance = sizes @ overpaid.mean(), (sizes * (sizes - 10)) @ overpaid.var() / 10
    assert found["problems"] == [] and found["draw_repeats"] and found["estimate"] == pytest.approx(estimate)
    assert found["theirs"]["demand"] == pytest.approx(estimate - 1.2815515655 * variance**0.5, abs=0.01)
    assert found["demand"] <= found["theirs"]["demand"] and "more than their results give" in found["notes"][1]
    unsorted = recheck(results, "--seed", "11,22")
    assert unsorted["draw_repeats"] is False
    assert f"A wrong seed would give about {round(10 * 10 / 150 + 10 * 10 / 50)}." in unsorted["notes"][1]
    assert {problem["kind"] for problem in unsorted["problems"]} == {"not_drawn", "not_reviewed"}


def test_every_mismatch_is_listed_and_none_is_held_against_the_provider(recheck, tmp_path):
    sound = their_results()
    stranger = sound[:1].assign(ICN="123", Overpayment=50.0)
    results = pd.concat([sound, sound[1:2], stranger], ignore_index=True)
    results.loc[2, ["Paid Amount", "Overpayment"]] += 500
    results.loc[3, "Stratum"] = 2
    results.loc[4, "Overpayment"] = None
    lines = [f"{line} {amount}" for line, amount in enumerate([*results["Overpayment"].fillna(0), 7.77], 1)]
    (tmp_path / "ratstats.txt").write_text("\n".join(lines), encoding="utf-8")
    found, ids = recheck(results, "--column", "id=icn", "--ratstats", tmp_path / "ratstats.txt"), sound["ICN"]
    assert {(problem["kind"], problem["id"]) for problem in found["problems"]} == {
        *[("repeated", ids[1]), ("amount_differs", ids[2]), ("exceeds_payment", ids[2])],
        *[("stratum_differs", ids[3]), ("no_result", ids[4]), ("not_in_universe", "123"), ("input_differs", "23")],
    }
    assert found["estimate"] == pytest.approx(recheck(sound)["estimate"]) and found["theirs"]["sample_size"] == 22


def test_a_stratum_with_one_result_is_not_extrapolated(recheck):
    results = their_results()[:11]
    found = recheck(results.assign(audited=0).drop(columns="Overpayment"))
    assert [(problem["kind"], problem["id"]) for problem in found["problems"]] == [("thin_stratum", "2")]
    assert found["estimate"] == pytest.approx(15 * results["Paid Amount"][:10].sum() + results["Paid Amount"][10])


def test_files_that_cannot_be_compared_are_refused_with_the_cause(recheck):
    results = their_results()
    assert "no column for overpayment" in recheck(results.drop(columns="Overpayment"), status=2)
    assert "every result is blank" in recheck(results.assign(Overpayment=None), status=2)
    assert "No id in the results" in recheck(results.assign(ICN=range(1, 21)), status=2)
    assert "one for each stratum" in recheck(results, "--seed", "1,2,3", status=2)
