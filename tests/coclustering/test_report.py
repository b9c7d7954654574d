"""Descriptions, misfits, newcomers and movers, on towns with planted oddities."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.block_draws import matrix_from
from engine.coclustering.fit import fit
from engine.coclustering.matrix import link_matrix
from engine.coclustering.placement import movers, newcomers
from engine.coclustering.report import report
from engine.coclustering.settings import Settings
from engine.core.runner import Runner
from engine.figures.coclusters import block_heatmap, evidence_curve

TOWN, HOME = np.repeat([0, 1, 2], [80, 70, 60]), np.repeat([0, 1, 2], 400)
STRADDLER, MISLISTED = "P00000", "P00001"
SETTINGS = Settings(chains=2, sweeps=100)


def towns(town, seed):
    return np.random.default_rng(seed).random((210, 1200)) < np.where(np.equal.outer(town, HOME), 0.12, 0.004)


def ids_of(matrix):
    return [pd.Index(matrix.providers), pd.Index(matrix.beneficiaries)]


@pytest.fixture(scope="module")
def planted():
    cells = towns(TOWN, 0)
    cells[0, 400:435] = True
    rows, columns = np.nonzero(cells)
    named = matrix_from(cells)
    links = pd.DataFrame({"provider_id": named.providers[rows], "beneficiary_id": named.beneficiaries[columns]})
    matrix = link_matrix(links.assign(paid=10.0))
    city = np.array(["Ayr", "Bath", "Cork"])[TOWN]
    city[1] = "Cork"
    attributes = [pd.DataFrame({"city": city, "beds": np.arange(210) % 2}), pd.DataFrame()]
    fitted = fit(matrix, SETTINGS, Runner())
    return cells, matrix, fitted, report(matrix, fitted, attributes, ["provider", "patient"])


def test_clusters_are_described_by_what_marks_them_out(planted):
    cells, _, _, result = planted
    assert list(result.providers.clusters["character"]) == ["Ayr (99%)", "Bath (100%)", "Cork (100%)"]
    assert list(result.providers.clusters["paid"]) == [10 * cells[town == TOWN].sum() for town in range(3)]
    assert result.beneficiaries.clusters["character"][1] == "Mostly with provider cluster 2 (Bath)"
    patients = cells.any(axis=0).sum()
    assert result.finding == f"The 210 providers fall into 3 clusters, and the {patients:,} patients into 3."


def test_blocks_and_picture_add_up(planted):
    cells, _, _, result = planted
    blocks = result.blocks
    assert list(blocks["unusual"]) == list(np.eye(3, dtype=bool).ravel())
    assert (blocks["links"].sum(), blocks["paid"].sum()) == (cells.sum(), 10 * cells.sum())
    assert result.picture.shape == (100, 300)
    assert result.picture[:37, :95].mean() == pytest.approx(0.12, abs=0.01)
    assert result.picture[:37, 205:].mean() == pytest.approx(0.004, abs=0.002)


def test_exactly_the_planted_misfits_are_listed(planted):
    result = planted[-1]
    odd = result.providers.misfits.frame().set_index("id")
    assert odd["kind"].to_dict() == {STRADDLER: "fits no cluster", MISLISTED: "unlike its city"}
    assert "They go most with provider cluster 2 (Bath)" in odd["sentence"][STRADDLER]
    assert odd["sentence"][MISLISTED] == (
        "Listed as Cork, but falls in cluster 1, which is 99% Ayr. Of 61 providers listed that way, only 1 does."
    )
    assert not len(result.beneficiaries.misfits)


@pytest.mark.parametrize("model", ["bernoulli", "degree-corrected"])
def test_a_newcomer_gets_the_probability_that_bayes_rule_gives(model):
    matrix = matrix_from(towns(TOWN, 1))
    fitted = fit(matrix, Settings(model, chains=2, sweeps=100), Runner())
    seen = np.isin(np.arange(210), [3, 100])
    links = pd.DataFrame({"provider_id": [*matrix.providers[seen], "stranger"], "beneficiary_id": "new"})
    placed = newcomers(fitted, ids_of(matrix), link_matrix(links)).set_index("id")

    mean = fitted.rate[fitted.providers.cluster]
    if model == "bernoulli":
        likelihood = stats.bernoulli.pmf(seen[:, None], mean)
    else:
        likelihood = stats.poisson.pmf(
            seen[:, None], mean * 2 * (fitted.providers.size / fitted.providers.size.sum())[:, None]
        )
    weight = fitted.beneficiaries.shares.mean(axis=0) * likelihood.prod(axis=0)
    assert placed.loc["new", "cluster"] == weight.argmax() + 1
    assert placed.loc["new", "probability"] == pytest.approx(weight.max() / weight.sum(), abs=0.005)
    assert placed["known_links"].to_dict() == {"stranger": 0, "new": 2}


def test_only_the_provider_who_moved_is_reported(planted):
    _, matrix, fitted, _ = planted
    later = TOWN.copy()
    later[5] = 2
    moved = movers(fitted, ids_of(matrix), matrix_from(towns(later, 2)))
    assert moved[["role", "id", "before", "after"]].to_numpy().tolist() == [["provider", "P00005", 1, 3]]


def test_an_empty_cluster_has_no_rates_and_a_number_asked_for_is_not_called_the_best():
    matrix = matrix_from(towns(TOWN, 1))
    fitted = fit(matrix, Settings("bernoulli", provider_clusters=9, chains=2, sweeps=100), Runner())
    result = report(matrix, fitted, [pd.DataFrame(), pd.DataFrame()], ["provider", "patient"])
    empty = result.providers.clusters.query("members == 0")["cluster"]
    in_empty = result.blocks["provider_cluster"].isin(empty)
    assert len(empty) and f"{len(empty)} of the 9 provider clusters" in result.notes[0]
    assert (in_empty.to_numpy() == result.blocks[["mean", "lower_95", "upper_95"]].isna().to_numpy().T).all()
    assert result.about_block(9, 1).endswith("no links and no rate.")
    assert "The model estimates a pair's chance of a link at" in result.about_block(1, 1)
    assert len(block_heatmap(result).layout.annotations) == (~in_empty).sum()
    assert evidence_curve(result, 0).layout.title.text.startswith("You asked for 9 provider clusters")
    assert evidence_curve(result, 1).layout.title.text == "The best score is at 3 patient clusters"


@pytest.mark.parametrize("options", [[], ["--provider-clusters", 2]])
def test_no_structure_is_not_called_a_grouping_to_rely_on(cli, tmp_path, options):
    providers, patients = np.nonzero(np.random.default_rng(0).random((40, 200)) < 0.1)
    links = {"provider_id": [f"P{each}" for each in providers], "beneficiary_id": [f"B{each}" for each in patients]}
    pd.DataFrame(links).to_csv(tmp_path / "links.csv", index=False)
    said = cli("cocluster", tmp_path / "links.csv", "--out", tmp_path, "--chains", 2, "--sweeps", 100, *options).err
    verdict = json.loads((tmp_path / "fit.json").read_text("utf-8"))
    assert not verdict["quotable"] and "no grouping to use" in verdict["trust"]
    assert verdict["trust"] in said and "rely" not in said
