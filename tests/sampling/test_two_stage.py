import io
import json
import shutil
import subprocess
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from engine.data import read_table
from engine.errors import InputError
from engine.sampling.design import Design
from engine.sampling.draw import draw, verify
from engine.sampling.frames import Frame
from engine.sampling.manifest import Recipe
from engine.sampling.rules import Rules
from engine.sampling.sample_designs.two_stage import SAMPLE_DESIGN
from engine.sampling.sizing import Sizing, cv_for

needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is absent")
SCHOOLS = """
suppressMessages(library(survey)); data(api)
two <- with(apiclus2, data.frame(stratum = 1, stratum_size = 6194, psu = dnum, psu_count = fpc1,
                                 psu_size = as.vector(fpc2), api00, stype))
write.csv(two, "two.csv", row.names = FALSE)
write.csv(cbind(two[-(4:5)], pw = 757 / 40 * two$psu_size / ave(two$psu, two$psu, FUN = length)), "weights.csv",
          row.names = FALSE)
write.csv(with(apistrat, data.frame(stratum = stype, stratum_size = fpc, api00, stype = awards)), "strata.csv",
          row.names = FALSE)
for (design in list(svydesign(~dnum + snum, fpc = ~fpc1 + fpc2, data = apiclus2),
                    svydesign(~psu, weights = ~pw, data = read.csv("weights.csv")),
                    svydesign(~1, strata = ~stratum, fpc = ~stratum_size, data = read.csv("strata.csv")))) {
  for (part in c(list(design), lapply(sort(unique(design$variables$stype)), function(s) subset(design, stype == s)))) {
    mean <- svymean(~api00, part); total <- svytotal(~api00, part)
    cat(sprintf("%.17g", c(coef(mean), SE(mean), coef(total), SE(total))), "\\n")
  }
}"""
FIGURES = ["mean", "mean_standard_error", "total", "standard_error"]


def r(script, folder):
    return subprocess.run(["Rscript", "-e", script], cwd=folder, capture_output=True, text=True, check=True).stdout


@needs_r
def test_two_stages_weights_and_subgroups_match_r_survey(cli, tmp_path):
    theirs, ours = np.loadtxt(io.StringIO(r(SCHOOLS, tmp_path))), []
    script = "suppressMessages(library(survey))"
    for name in ("two", "weights", "strata"):
        found = cli(
            "appraise", tmp_path / f"{name}.csv", "--outcome", "api00", "--by", "stype", "--out", tmp_path / name
        )
        ours += json.loads(found.out)["estimates"]
        script += f"; found <- source('{name}/design.R', chdir = TRUE)$value"
        script += "; cat(sprintf('%.17g', c(coef(found), SE(found))), '\\n')"
    ours = pd.DataFrame(ours)
    assert ours[FIGURES].to_numpy() == pytest.approx(theirs, rel=1e-9)
    declared = np.loadtxt(io.StringIO(r(script, tmp_path)))
    assert ours.query("subgroup == 'All'")[FIGURES[2:]].to_numpy() == pytest.approx(declared, rel=1e-9)


def test_over_every_possible_sample_the_total_and_its_variance_are_unbiased():
    psus, totals = [[1.0, 5, 30], [2.0, 2, 9], [0.0, 40, 7]], []
    design = {"stratum": "1", "stratum_size": 9, "psu": list("aabb"), "psu_count": 3, "psu_size": 3}
    estimator = SAMPLE_DESIGN.appraise(pd.DataFrame(design))
    for first, second in combinations(psus, 2):
        totals += [
            estimator.total(np.array(a + b)) for a, b in product(combinations(first, 2), combinations(second, 2))
        ]
    values = [total.value for total in totals]
    assert np.mean(values) == pytest.approx(np.sum(psus))
    assert np.mean([total.standard_error**2 for total in totals]) == pytest.approx(np.var(values))


def claims(count=1500):
    random = np.random.default_rng(0)
    provider = (60 * random.random(count) ** 1.5).astype(int)
    return pd.DataFrame(
        {
            "provider_id": [f"P{each}" for each in provider],
            "claim_id": [f"C{each}" for each in range(count)],
            "service_date": random.choice(["2023-05-01", "2024-05-01"], count),
            "code": random.choice(["99213", "99215"], count),
            "paid": np.round(random.lognormal(4, 0.6, count), 2),
        }
    )


def test_draws_are_unbiased_as_precise_as_forecast_and_verify():
    table = claims(400)
    design = Design.on(table, Rules({"": None}), ("paid",), id_column="claim_id")
    recipe, sizing = Recipe(design, paid="paid").in_two_stages("provider_id"), Sizing(size=12, per_psu=3)
    frame = Frame.build(table[["claim_id", "provider_id", "paid"]], design, "paid", psu="provider_id")
    manifests = [draw(frame, recipe, sizing, 1000.5 + 37 * seed) for seed in range(100)]
    totals = np.array([rows["weight"] @ rows["paid"] for rows in (each.rows() for each in manifests)])
    manifest, truth = manifests[0], table["paid"].sum()
    assert totals.mean() == pytest.approx(truth, abs=3 * totals.std() / 10)
    assert totals.std() / truth == pytest.approx(manifest.expected_cv, rel=0.2)
    verify(frame.units, manifest)
    with pytest.raises(InputError, match="does not give the sample"):
        verify(frame.units, replace(manifest, items=manifests[1].items))


def test_a_margin_is_met_by_t_on_the_fewest_primary_units():
    table = claims(400)
    design = Design.on(table, Rules({"": None}), ("paid",), id_column="claim_id")
    recipe = Recipe(design, paid="paid").in_two_stages("provider_id")
    frame = Frame.build(table[["claim_id", "provider_id", "paid"]], design, "paid", psu="provider_id")
    manifest = draw(frame, recipe, Sizing(cv=cv_for(0.3, 0.95), for_margin=True), 7)
    psus = manifest.strata[0].psus
    assert manifest.expected_margin(0.95) == pytest.approx(stats.t.ppf(0.975, psus - 1) * manifest.expected_cv)
    assert manifest.expected_margin(0.95) <= 0.3 < draw(frame, recipe, Sizing(psus - 1), 7).expected_margin(0.95)


def test_providers_then_their_claims_from_draw_to_results_by_group(cli, tmp_path):
    claims().to_csv(tmp_path / "claims.csv", index=False)
    options = "--psu", "provider_id", "--size", 15, "--per-psu", 4, "--seed", 7, "--out", tmp_path
    assert (drawn := cli("draw", tmp_path / "claims.csv", *options)).status == 0, drawn.err
    assert (
        json.loads(cli("draw", tmp_path / "claims.csv", "--verify", tmp_path / "manifest.json").out)["data_changed"]
        is False
    )
    rows = read_table(tmp_path / "workbook.xlsx", {"codes": "text", "stratum": "id"})
    assert rows["provider_id"].nunique() == 15 and rows.groupby("provider_id").size().max() == 4
    wrong = rows["codes"] == "99215"
    reason = np.where(wrong, np.resize(["Incorrect code", "incorrect code", "Duplicate"], len(rows)), None)
    # The manifest says how the rows were drawn, whatever became of their own columns.
    rows.assign(audited=rows["paid"] * ~wrong, reason=reason, psu_size=2).to_csv(tmp_path / "filled.csv", index=False)
    expected = pd.read_csv(tmp_path / "sample.csv")["weight"] @ (rows["paid"] * wrong)
    for by, groups in {
        "reason": {"Incorrect code", "Duplicate"},
        "year": {"2023", "2024"},
        "code": {"99213", "99215"},
    }.items():
        found = json.loads(cli("appraise", tmp_path / "filled.csv", "--by", by, "--out", tmp_path / "results").out)
        parts = {part["subgroup"]: part["estimate"] for part in found["breakdown"]}
        assert set(parts) == groups and [found["estimate"], sum(parts.values())] == pytest.approx([expected] * 2)
    assert found["method"] == "conventional" and 0 < found["lower_90"] < expected
    assert "two-stage" in (tmp_path / "results/memo.html").read_text(encoding="utf-8")
    assert not (tmp_path / "results/ratstats-data.txt").exists()


def test_weights_in_a_file_are_used_or_refused_and_never_ignored(cli, tmp_path):
    rows = pd.DataFrame({"stratum": 1, "stratum_size": 2000, "psu": np.arange(60) // 10, "paid": 100})
    rows = rows.assign(weight=np.where(rows["psu"] < 4, 5, 90), audited=np.where(rows["psu"] < 4, 0, 100))

    def appraised(table):
        table.to_csv(tmp_path / "sample.csv", index=False)
        return cli("appraise", tmp_path / "sample.csv")

    assert json.loads(appraised(rows).out)["estimate"] == pytest.approx(20_000)
    assert json.loads(appraised(rows.rename(columns={"weight": "Sampling weight"})).out)["estimate"] == pytest.approx(
        20_000
    )
    assert "add a 'psu' column" in appraised(rows.drop(columns="psu")).err
    assert "add a 'psu' column" in appraised(rows.drop(columns="psu").assign(weight=5)).err
    assert "also needs each row's 'weight'" in appraised(rows.drop(columns="weight")).err
    simple = json.loads(appraised(rows.drop(columns="psu").assign(weight=33.33)).out)
    assert simple["estimate"] == pytest.approx(2000 * (rows["paid"] - rows["audited"]).mean())
