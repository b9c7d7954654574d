"""The checks that name a scheme: on simulated extracts, on the public files, and against the time to import."""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from benchmarks.measurement import Measurement
from engine.casework.leads import Queue, QueueSettings, current_queue
from engine.casework.office import CheckSettings, Office
from engine.checks.shared.runs import run
from engine.checks.shared.tables import kept
from engine.core.runner import task_seed
from engine.core.words import listing
from engine.data import Dataset, open_dataset, views
from engine.data.simulator.claims import csv_of
from engine.data.simulator.extract import LOOKALIKES, SCHEMES, Extract, simulate_extract
from engine.exclusions import lists
from engine.workspace import Workspace

PUBLIC = Path(__file__).parents[2] / "shared/data"
PUBLIC_FILES = {
    "Three states": ["part_b/three_states_2012.csv.gz"],
    "Maine": ["part_b/maine_2012_newspaper_layout.csv.zip"],
    "Mohs surgery": [f"part_b/mohs_{year}.csv.gz" for year in (2013, 2014, 2015)],
    "Legacy Part B": ["part_b/legacy_2012.txt.gz"],
    "Long labels": ["part_b/long_labels.csv.gz"],
    "By provider": ["outcomes/by_provider.csv.gz"],
    "Kaggle": [f"claims/{name}.csv.zip" for name in ("inpatient", "outpatient", "inpatient_beneficiaries")],
    "DE-SynPUF carrier": ["claims/desynpuf_carrier.csv.gz"],
    "DE-SynPUF inpatient": ["claims/desynpuf_inpatient.csv.gz"],
    "Tuva": ["claims/tuva_medical_claim.csv.gz"],
    "Hospital outpatient": ["other/hospital_outpatient_2015.xlsx"],
}
THERAPIST = "9239162516"  # Bills about 4,800 timed hours in the three states' year
NAMING_CHECKS = sorted({story.check for story in SCHEMES})
MODELS = ("ring", "outlier")
WORLDS, TOP = 5, 15
PROVIDERS_FOR = {"200,000": (410, 18), "2 million": (4_400, 18)}  # Lines, from so many providers and months


@dataclass(frozen=True)
class Trial:
    extract: Extract
    queue: Queue

    @classmethod
    def of(cls, extract: Extract, folder: Path) -> "Trial":
        return cls(extract, current_queue(imported(extract, folder)))

    def stories(self) -> pd.DataFrame:
        """Each story, with whether its own check named it, and whether any check of a scheme did."""
        return named(self.extract, self.queue.evidence.findings.frame())

    def leads(self) -> pd.DataFrame:
        """The queue, with whether each lead had a part in a scheme or was excluded."""
        planted, leads = self.extract.planted, self.queue.leads.frame()
        involved = {*planted.id[~planted.honest], *self.extract.accomplices}
        return leads.assign(is_planted=leads.provider_id.isin(involved))


def measure(seed: int) -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from planted_schemes(folder, seed)
        yield from nothing_planted(folder, seed)
        yield from public_files(folder)
        yield from speed(folder, seed)


def planted_schemes(folder: Path, seed: int) -> Iterator[Measurement]:
    trials = [Trial.of(simulate_extract(seed=task_seed(seed, n)), folder / f"planted-{n}") for n in range(WORLDS)]
    stories = pd.concat(trial.stories() for trial in trials)
    schemes, lookalikes = stories[~stories.honest], stories[stories.honest]
    missed, accused = schemes[~schemes.by_own_check], lookalikes[lookalikes.by_any_check]
    yield Measurement(
        "Planted schemes named by the right check",
        "At least 90%",
        f"{len(schemes) - len(missed)} of {len(schemes)}{_which('missed', missed)}",
        len(missed) <= 0.1 * len(schemes),
    )
    yield Measurement(
        "Honest look-alikes named by any of the thirteen",
        "At most 3%",
        f"{len(accused)} of {len(lookalikes)}{_which('named', accused)}",
        len(accused) <= 0.03 * len(lookalikes),
    )
    top = [int(trial.leads().is_planted[:TOP].sum()) for trial in trials]
    yield Measurement(f"Planted among the top {TOP} leads", "At least 12", ", ".join(map(str, top)), min(top) >= 12)


def nothing_planted(folder: Path, seed: int) -> Iterator[Measurement]:
    """The look-alikes stay. So does one provider's true exclusion, which is not counted."""
    shares = []
    for n in range(WORLDS):
        trial = Trial.of(simulate_extract(seed=task_seed(seed, WORLDS + n), stories=LOOKALIKES), folder / f"honest-{n}")
        shares.append((~trial.leads().is_planted).sum() / trial.extract.claims.provider_id.nunique())
    result = ", ".join(f"{share:.1%}" for share in shares)
    yield Measurement(
        "Providers who are leads, with no scheme planted", "At most 1%", result, bool(max(shares) <= 0.01)
    )


def public_files(folder: Path) -> Iterator[Measurement]:
    if not PUBLIC.is_dir():
        yield Measurement("Leads in the public files", "At most 5%", "Skipped: the files are absent", None)
        return
    for name, files in PUBLIC_FILES.items():
        paths = [PUBLIC / file for file in files]
        dataset = open_dataset(Workspace.open(folder / name), paths)
        if not dataset.has("paid"):  # Its headers are its own, so its user would accept the suggested columns.
            dataset = open_dataset(dataset.workspace, paths, dataset.suggestions)
        leads, providers = current_queue(dataset).leads.frame(), len(views.providers(dataset))
        result = f"{len(leads):,} of {providers:,} ({len(leads) / providers:.1%})"
        yield Measurement(f"Providers who are leads: {name}", "At most 5%", result, len(leads) <= 0.05 * providers)
        if name == "Three states":
            ranks = list(leads["rank"][leads.provider_id == THERAPIST])
            result = f"Lead {ranks[0]}" if ranks else "No lead"
            yield Measurement("The therapist of 4,800 hours", "A lead", result, bool(ranks))


def speed(folder: Path, seed: int) -> Iterator[Measurement]:
    """In processor time, from a CSV file. The models of rings and outliers have benchmarks of their own."""
    seconds, lines = [], []
    for size, (providers, months) in PROVIDERS_FOR.items():
        extract = simulate_extract(providers, seed, months)
        workspace, file = Workspace.open(folder / size), folder / f"{size}.csv"
        file.write_bytes(csv_of(extract.claims))
        lines.append(len(extract.claims))
        del extract
        start = time.process_time()
        dataset = open_dataset(workspace, [file])
        importing = time.process_time() - start
        switch_off_models(workspace)
        checks = [check for check in QueueSettings.current(dataset).checks if check.name not in MODELS]
        start = time.process_time()
        for check in checks:
            run(dataset, check)
        seconds.append(time.process_time() - start)
    yield Measurement(
        f"Every check but the two models, on {lines[1]:,} lines",
        "No longer than the import",
        f"{seconds[1]:.1f} s, against {importing:.1f} s",
        seconds[1] <= importing,
    )
    growth = 10 * (seconds[1] / lines[1]) / (seconds[0] / lines[0])
    yield Measurement("Their time for ten times the lines", "At most 12 times", f"{growth:.1f} times", growth <= 12)


def imported(extract: Extract, folder: Path) -> Dataset:
    """In an office of its own, with the extract's exclusion list and code pairs."""
    workspace = Workspace.open(folder)
    with workspace.scratch() as scratch:
        extract.claims.to_parquet(scratch / "claims.parquet", index=False)
        extract.exclusions.to_csv(scratch / "exclusions.csv", index=False)
        lists.use(workspace, lists.keep(workspace, scratch / "exclusions.csv"))
        extract.code_pairs.to_csv(scratch / "pairs.csv", index=False)
        kept.set_in_use(workspace, kept.keep(workspace, scratch / "pairs.csv"), True)
        return open_dataset(workspace, [scratch / "claims.parquet"])


def switch_off_models(workspace: Workspace) -> None:
    for name in MODELS:
        Office.open(workspace).save(name, CheckSettings(is_on=False))


def named(extract: Extract, findings: pd.DataFrame) -> pd.DataFrame:
    findings = findings[findings.check.isin(NAMING_CHECKS)]
    pairs, planted = set(zip(findings.id, findings.check, strict=True)), extract.planted
    return planted.assign(
        by_own_check=[pair in pairs for pair in zip(planted.id, planted.check, strict=True)],
        by_any_check=planted.id.isin(findings.id),
    )


def _which(verb: str, stories: pd.DataFrame) -> str:
    counts = [f"{story} {times}" for story, times in stories.story.value_counts().items()]
    return f" ({verb}: {listing(counts)})" if counts else ""
