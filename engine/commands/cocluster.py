"""`claimscope cocluster`."""

import re
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.coclustering.settings import Belief, Settings
from engine.commands.options import Attributes, Columns, DatasetName, Files, Out, Scheduler, Seed, note, opened, pairs
from engine.errors import InputError

if TYPE_CHECKING:
    from engine.coclustering.report import Coclusters
    from engine.core.export import Output
    from engine.core.runner import Runner
    from engine.data import Dataset

Clusters = Annotated[int | None, typer.Option(metavar="N", help="Chosen from the data unless given.")]
Covariate = Annotated[str | None, typer.Option(metavar="ATTRIBUTE", help="An attribute that informs membership.")]
BELIEF = r"([^=]+)=([^;]+);([^=]+)=([^;]+);\s*(\d*\.?\d+)"


def cocluster(
    files: Files = None,
    *,
    dataset_name: DatasetName = None,
    out: Out,
    model: Annotated[str, typer.Option(help="degree-corrected, or the paper's bernoulli.")] = "degree-corrected",
    provider_clusters: Clusters = None,
    beneficiary_clusters: Clusters = None,
    visits: Annotated[
        bool, typer.Option("--visits", help="Count each pair's visits, not only whether it met.")
    ] = False,
    codes: Annotated[bool, typer.Option("--codes", help="Cluster providers against codes, not patients.")] = False,
    provider_covariate: Covariate = None,
    beneficiary_covariate: Covariate = None,
    belief: Annotated[
        list[str] | None,
        typer.Option(help="Who serves whom, and how sure: 'specialty=Geriatrics;age_band=85 and over;0.8'."),
    ] = None,
    split: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Write who changed cluster from this day on.")
    ] = None,
    place: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Place this file's newcomers in the fitted clusters.")
    ] = None,
    chains: Annotated[
        int | None, typer.Option(help="Chains, run in parallel. By default 4, or more where searches disagree.")
    ] = None,
    sweeps: Annotated[
        int | None, typer.Option(help="Sweeps of each chain, half discarded. By default, until the chains agree.")
    ] = None,
    column: Columns = None,
    attributes: Attributes = None,
    seed: Seed = 0,
    scheduler: Scheduler = None,
) -> None:
    """Group providers and their patients (or codes) together, and find rings."""
    from engine.analyses.coclusters import Periods, changes, coclusters, matrix_of, place_newcomers
    from engine.core.export import write_results

    settings = Settings(
        model=model,
        visits=visits,
        codes=codes,
        provider_clusters=provider_clusters,
        beneficiary_clusters=beneficiary_clusters,
        provider_covariate=provider_covariate,
        beneficiary_covariate=beneficiary_covariate,
        beliefs=tuple(map(_belief, belief or [])),
        chains=chains,
        sweeps=sweeps,
        seed=seed,
    )
    with opened(files, dataset_name, column, attributes, scheduler) as (dataset, runner):
        result = coclusters(dataset, settings, runner)
        results = {**_tables(result), **_rings(dataset, result, seed, runner)}
        if split:
            results["changes.csv"] = changes(dataset, Periods(settings, split.date()), runner).moved
        if place:
            from engine.data import open_dataset

            later = open_dataset(dataset.workspace, [place], pairs(column, "--column", "ROLE=NAME"), runner=runner)
            results["placed.csv"] = place_newcomers(dataset, settings, matrix_of(later, settings), runner)
    write_results(out, results)
    note(" ".join([result.finding, *result.remarks]))
    if (noun := result.beneficiaries.noun) != "patient":
        note(f"The files' beneficiaries are {noun}s here, and there are no rings to look for.")


def _belief(text: str) -> Belief:
    if not (match := re.fullmatch(BELIEF, text)):
        raise InputError("--belief takes ATTRIBUTE=VALUE;ATTRIBUTE=VALUE;STRENGTH, for providers and then patients.")
    whose, providers, which, patients, strength = (part.strip() for part in match.groups())
    return Belief(whose, providers, which, patients, float(strength))


def _tables(result: "Coclusters") -> dict[str, "Output"]:
    import pandas as pd

    sides = {"provider": result.providers, "beneficiary": result.beneficiaries}
    members = [side.members.query(f"select id as {role}_id, * exclude id from t") for role, side in sides.items()]
    clusters = {role: side.clusters.drop(columns=["label", "character"]) for role, side in sides.items()}
    misfits = {
        role: side.misfits.query("select id, cluster, kind, strength, sentence from t") for role, side in sides.items()
    }
    trust = result.trust
    verdict = {"settled": trust.settled, "quotable": trust.quotable, "trust": trust.sentence, "notes": result.notes}
    return {
        "providers.csv": members[0],
        "beneficiaries.csv": members[1],
        "blocks.csv": result.blocks,
        "clusters.csv": pd.concat(clusters, names=["role"]).reset_index("role"),
        "misfits.csv": pd.concat(misfits, names=["role"]).reset_index("role"),
        "evidence.csv": result.evidence,
        "fit.json": {"model": result.model, **asdict(trust), **verdict},
    }


def _rings(dataset: "Dataset", result: "Coclusters", seed: int, runner: "Runner") -> dict[str, "Output"]:
    from engine.analyses.rings import RingSettings, rings

    if result.beneficiaries.noun != "patient":
        return dict.fromkeys(["rings.csv", "teams.csv"], "ring,role,id,probability\n")
    report = rings(dataset, RingSettings(seed=seed), runner)
    members = report.members[["ring", "role", "id", "probability"]]
    in_team = members["ring"].isin(report.teams)
    return {"rings.csv": members[~in_team], "teams.csv": members[in_team]}
