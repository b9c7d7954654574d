"""Strata against R stratification, SamplingStrata, the paper's method, conventional strata and a regression tree."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeRegressor

from benchmarks.measurement import Measurement
from engine.core.runner import Runner
from engine.sampling.allocation import Moments, allocate
from engine.sampling.rules import Rules
from engine.sampling.strata.clusters import cluster_rules, judge_clusters
from engine.sampling.strata.conventional import conventional_strata
from engine.sampling.strata.precision import precision_rules
from engine.sampling.strata.screening import screen
from engine.sampling.strata.settings import StrataSettings
from engine.sampling.strata.study import study

SHARED = Path(__file__).parents[2] / "shared"
SAMPLING_STRATA_SECONDS = 22  # its quickest recorded run on the Swiss case, which needed 270 to 294 units
CLINICS = StrataSettings(("beds", "specialists", "density", "case_mix", "location"), ("cost",), strata=5)
DEPARTMENT_VARIABLES = ("beds", "visits", "theatres", "location")
REPEATS = 10


def measure(seed: int) -> Iterator[Measurement]:
    if SHARED.is_dir():
        yield from one_variable()
        yield from swiss(seed)
    else:
        yield Measurement("Strata on public frames", "", "Skipped: the public frames are absent", None)
    rng = np.random.default_rng(seed)
    for noise, target in ((0.25, True), (0.6, False)):
        pairs = [(clinics(3_000, rng, noise), clinics(3_000, rng, noise)) for _ in range(REPEATS)]
        yield fresh(
            f"simulated clinics, log-scale noise {noise}, 5 strata", pairs, CLINICS, ("location", "beds:30"), target
        )
    pairs = [(departments(3_000, rng), departments(3_000, rng)) for _ in range(REPEATS)]
    settings, conventional = replace(CLINICS, variables=DEPARTMENT_VARIABLES), ("location", "beds:30")
    yield fresh("simulated hospitals whose costs add up, 5 strata", pairs, settings, conventional, True)
    settings = replace(settings, strata=None)
    yield fresh("the same, with the number of strata left to choose", pairs[:3], settings, conventional, True)
    yield million(rng)


def clinics(count: int, rng: np.random.Generator, noise: float = 0.25) -> pd.DataFrame:
    """A skewed cost that follows staff, beds, case mix and place. Density is there to distract."""
    location = rng.choice(["metropolitan", "suburb", "city", "county"], count, p=[0.45, 0.1, 0.35, 0.1])
    size = rng.lognormal(0, 0.8, count)
    frame = pd.DataFrame(
        {
            "location": location,
            "beds": np.round(12 * size * rng.lognormal(0, 0.5, count)),
            "specialists": 1 + rng.poisson(size),
            "density": np.round(rng.lognormal(np.where(location == "county", 4.5, 8), 1)),
            "case_mix": rng.lognormal(0, 0.2, count).round(3),
        }
    )
    level = frame["specialists"] ** 0.7 * (1 + frame["beds"]) ** 0.6 * frame["case_mix"]
    place = np.where(location == "metropolitan", 1.2, 1)
    return frame.assign(cost=(50_000 * level * place * rng.lognormal(0, noise, count)).round(2))


def departments(count: int, rng: np.random.Generator) -> pd.DataFrame:
    """A skewed cost that is a sum of unrelated parts, which no product of the variables describes."""
    frame = pd.DataFrame(
        {
            "location": rng.choice(["metropolitan", "suburb", "city", "county"], count),
            "beds": np.round(rng.lognormal(2.5, 1.2, count)) * (rng.random(count) < 0.6),
            "visits": np.round(rng.lognormal(7.5, 1, count)),
            "theatres": rng.poisson(2, count) * (rng.random(count) < 0.15),
        }
    )
    level = 20_000 * frame["beds"] + 100 * frame["visits"] + 400_000 * frame["theatres"]
    return frame.assign(cost=(level * rng.lognormal(0, 0.25, count)).round(2))


def needed(stratum: np.ndarray, frame: pd.DataFrame, settings: StrataSettings) -> int:
    numbered = pd.factorize(stratum)[0] + 1
    moments = Moments.measure(numbered, frame[list(settings.outcomes)], numbered.max())
    return int(allocate(moments, cv=settings.cv).sum())


def ours(frame: pd.DataFrame, settings: StrataSettings) -> Rules:
    return precision_rules(screen(frame, settings).units, settings)


def one_variable() -> Iterator[Measurement]:
    recorded = pd.read_csv(SHARED / "reference/sampling/stratification_expected.csv").query("method == 'LH'")
    for name, cases in recorded.groupby("pop"):
        frame = pd.read_csv(SHARED / f"data/frames/{str(name).lower()}.csv")
        found, met = [], True
        for case in cases.itertuples():
            settings = StrataSettings(("x",), ("x",), strata=case.L, cv=case.cv)
            found.append(needed(ours(frame, settings).assign(frame), frame, settings))
            met &= found[-1] <= case.n + 1 + case.nh.split(";").count("1")
        yield Measurement(
            f"Cut points on {name}: 3 and 5 strata, CV 1% and 5%",
            "At most one unit more than R stratification 2.2-7 (recorded)",
            f"{found} units with round thresholds, against {cases['n'].tolist()}",
            met,
        )


def swiss(seed: int) -> Iterator[Measurement]:
    frame = pd.read_csv(SHARED / "data/frames/swiss_municipalities.csv")
    settings = StrataSettings(("POPTOT", "HApoly"), ("Airbat",), strata=8)
    ours(frame.head(100), settings)  # Loads the compiled search, which a process does once.
    start = time.process_time()
    rules = ours(frame, settings)
    seconds, units = time.process_time() - start, needed(rules.assign(frame), frame, settings)
    yield Measurement(
        "Swiss municipalities: 8 strata, CV 2%",
        f"At most 235 units, in a hundredth of SamplingStrata's recorded {SAMPLING_STRATA_SECONDS} s",
        f"{units} units in {seconds:.2f} s, with the compiled search loaded",
        units <= 235 and seconds <= SAMPLING_STRATA_SECONDS / 100,
    )
    halves = [np.random.default_rng([seed, repeat]).random(len(frame)) < 0.5 for repeat in range(REPEATS)]
    pairs = [(frame[half], frame[~half]) for half in halves]
    yield fresh("the other half of the Swiss municipalities", pairs, settings, ("REG", "POPTOT"), True)


def fresh(
    name: str,
    pairs: list[tuple[pd.DataFrame, pd.DataFrame]],
    settings: StrataSettings,
    conventional: tuple[str, ...],
    has_target: bool,
) -> Measurement:
    """Every method builds on the first frame of a pair and is judged on the second, with as many strata as ours."""
    results = []
    for built_on, judged_on in pairs:
        units = screen(built_on, settings).units
        rules = ours(built_on, settings) if settings.strata else study(built_on, settings, Runner()).rules["precision"]
        most = settings.strata or rules.count
        clustering = judge_clusters(settings, units)
        paper = cluster_rules(units, replace(settings, strata=most), {"": clustering.k if clustering else 1})
        marks = pd.get_dummies(pd.concat([built_on, judged_on])[list(settings.variables)])
        tree = DecisionTreeRegressor(max_leaf_nodes=most, min_samples_leaf=10, random_state=0)
        tree.fit(marks.iloc[: len(built_on)], built_on[settings.outcomes[0]])
        strata = (
            rules.assign(judged_on),
            paper.assign(judged_on),
            conventional_strata(judged_on, conventional, None)[0],
            tree.apply(marks.iloc[len(built_on) :]),
        )
        results.append([needed(stratum, judged_on, settings) for stratum in strata])
    own, papers, usual, regression = np.mean(results, axis=0)
    return Measurement(
        f"A fresh frame: {name} (mean of {len(pairs)})",
        "Half the sample of the paper's method and of conventional strata, and less than a regression tree's"
        if has_target
        else "None: the variables predict the outcome only loosely",
        f"{own:.0f} units; the paper's method {papers:.0f}, conventional {usual:.0f}, regression tree {regression:.0f}",
        bool(own <= min(papers, usual) / 2 and own < regression) if has_target else None,
    )


def million(rng: np.random.Generator) -> Measurement:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "clinics.csv")
        frame = clinics(1_000_000, rng)
        frame.assign(id=[f"C{number:07}" for number in rng.permutation(len(frame))]).to_csv(path, index=False)
        command = [sys.executable, "-m", "engine", "strata", str(path), "--out", str(Path(folder, "out")), "--id", "id"]
        command += ["--variables", ",".join(CLINICS.variables), "--outcome", "cost", "--compare-by", "location,beds:30"]
        start = time.perf_counter()
        subprocess.run(command, env={**os.environ, "CLAIMSCOPE_HOME": folder}, check=True, capture_output=True)
        seconds = time.perf_counter() - start
    job = "`strata` on a million units, cold, with import and cross-validation"
    return Measurement(job, "Under 20 s", f"{seconds:.1f} s", seconds < 20)
