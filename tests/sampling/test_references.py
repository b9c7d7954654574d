"""Against other programs: R survey, run here, and the worked examples of the RAT-STATS 2010 Companion Manual."""

import io
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from engine.sampling.appraisal import Terms, appraise
from engine.sampling.appraisal_tables import LEVELS
from engine.sampling.ratstats import differences_in, input_files

R_SURVEY = """
suppressMessages(library(survey))
rows <- read.csv(file("stdin"))
rows$over <- rows$paid - rows$audited
rows$gross <- abs(rows$over)
rows$wrong <- as.numeric(rows$over >= 0.005)
for (own in split(rows, rows$case)) {
  design <- svydesign(~1, strata = ~stratum, fpc = ~stratum_size, data = own)
  for (found in list(svytotal(~over, design), svytotal(~wrong, design), svyratio(~gross, ~paid, design))) {
    cat(sprintf("%.17g,%.17g\\n", coef(found), SE(found)))
  }
}"""
# Chapter 3, example 1: examined and audited values
UNRESTRICTED = """300 267 900 774 300 255 200 174 900 810 700 560 1000 820 100 80 900 765 700 630 700 630 400 332
300 255 100 84 200 168 100 88 600 528 400 340 900 747 1000 800 1000 862 600 504 800 648 200 176 200 172 1000 890
900 792 600 540 500 525 200 172 200 178 500 425 200 164 500 420 500 400 400 324 200 160 600 540 500 425 300 264
900 765 100 84 100 85 900 810 300 240 500 415 500 425 300 237 500 435 100 86"""
# Chapter 3, example 2: differences, 25 from each stratum
STRATIFIED = """80 43 133 125 116 84 111 148 104 114 83 132 96 86 66 89 72 114 135 71 127 105 102 69 76
354 328 313 250 261 294 380 296 248 277 331 305 360 348 318 290 249 362 348 355 295 277 355 314 277"""


def review(sizes, paid, audited=0.0):
    return pd.DataFrame({"stratum": sizes, "stratum_size": sizes, "paid": paid, "audited": audited})


def limits(row):
    return [round(row[f"{side}_{level}"]) for level in LEVELS for side in ("lower", "upper")]


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is absent")
def test_estimates_and_standard_errors_match_r_survey():
    random, samples = np.random.default_rng(0), []
    for strata in ({3000: 30}, {5000: 20, 400: 15, 12: 12}, {90: 80, 10**6: 2}):
        sizes = np.repeat(list(strata), list(strata.values()))
        paid = np.round(random.lognormal(5, 1, len(sizes)), 2)
        samples.append(review(sizes, paid, np.round(paid * random.choice([0, 0.6, 1, 1.2], len(sizes)), 2)))
    table = pd.concat(sample.assign(case=case) for case, sample in enumerate(samples)).to_csv(index=False)
    printed = subprocess.run(["Rscript", "-e", R_SURVEY], input=table, capture_output=True, text=True, check=True)
    expected = np.loadtxt(io.StringIO(printed.stdout), delimiter=",").reshape(len(samples), 6)
    for sample, theirs in zip(samples, expected, strict=True):
        ours = appraise(sample, Terms())
        total, errors = ours.projection, ours.rates.iloc[-1]
        wrong = errors["error_rate"] * errors["universe_size"]
        found = [total.estimate, total.standard_error, wrong, errors["standard_error"], ours.gross_rate]
        assert found == pytest.approx(theirs[:5], rel=1e-10)


def test_the_manuals_unrestricted_variable_appraisal():
    examined, audited = np.array(UNRESTRICTED.split(), float).reshape(-1, 2).T
    rows = appraise(review(10_000, examined, audited)).amounts.set_index("measure")
    assert rows["estimate"].round().tolist() == [706_000, 4_960_000, 4_254_000]
    assert rows["standard_error"].round().tolist() == [68_068, 418_823, 361_412]
    assert limits(rows.loc["Paid"]) == [4_415_921, 5_504_079, 4_257_823, 5_662_177, 4_118_344, 5_801_656]
    assert limits(rows.loc["Overpayment"])[:2] == [617_575, 794_425]


def test_the_manuals_stratified_variable_appraisal_and_its_files():
    differences = np.array(STRATIFIED.split(), float)
    sample = review(np.repeat([5200, 3500], 25), differences).assign(stratum=np.repeat([1, 2], 25))
    first, second, overall = appraise(sample).amounts.query("measure == 'Overpayment'").to_dict("records")
    assert [round(row["standard_error"]) for row in (first, second, overall)] == [27_319, 27_651, 38_870]
    assert limits(first) == [480_046, 552_050, 469_308, 562_788, 459_664, 572_432]
    assert round(overall["estimate"]) == 1_605_948
    assert limits(overall) == [1_556_134, 1_655_762, 1_542_012, 1_669_884, 1_529_764, 1_682_132]
    files = input_files(sample)
    assert files["ratstats-universe.txt"].splitlines() == ["1 5200 25", "2 3500 25"]
    assert differences_in(files["ratstats-data.txt"].encode()).tolist() == differences.tolist()


def test_the_manuals_attribute_appraisals():
    simple = appraise(review(10_000, 1.0 * (np.arange(400) < 82))).rates.iloc[0]
    assert (simple["projected"], limits(simple)[2:]) == (2_050, [1_729, 2_403, 1_673, 2_470])
    wrong = np.concatenate([np.arange(100) < 2, np.arange(100) < 6])
    overall = appraise(review(np.repeat([1000, 1500], 100), 1.0 * wrong)).rates.iloc[-1]
    assert (overall["projected"], round(overall["standard_error"] / 2500, 5)) == (110, 0.01483)
