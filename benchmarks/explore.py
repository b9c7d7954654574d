"""A profile, a patient and a regrouping, on 2 and on 50 million lines. It needs about 8 GB of disk."""

import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.measurement import Measurement
from engine.core.table import Table, connect
from engine.data import Dataset, line_files, open_dataset, views
from engine.data.simulator.claims import simulate_claims
from engine.explore import shortcuts
from engine.explore.names import codes
from engine.explore.selection import Selection
from engine.explore.view import View
from engine.profiles import wording
from engine.profiles.patient import Story
from engine.profiles.provider import Profile
from engine.profiles.sums import BILLING, sums
from engine.workspace import Workspace

PROVIDERS = 6_000  # About 2 million lines
TARGETS = {2_000_000: 0.5, 50_000_000: 3.0}  # Seconds, by lines
GROUPINGS = [("code",), ("provider_id",), ("month",), ("specialty", "month"), ("drg",)]
ASKED, LISTED = 3, 500


def measure(seed: int) -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        simulate_claims(PROVIDERS, seed).claims.to_parquet(folder / "claims.parquet")
        market = open_dataset(Workspace.open(folder / "home"), [folder / "claims.parquet"])
        for lines, target in TARGETS.items():
            yield from questions(copied(market, round(lines / len(market.lines)), folder / str(lines)), target, seed)


def copied(market: Dataset, copies: int, folder: Path) -> Dataset:
    """The imported lines, repeated for other providers and patients, which spares importing them again.

    A patient's copy is marked at the end of the id, so that no range of ids tells where in the file to look.
    """
    if copies <= 1:
        return market
    folder.mkdir()
    with connect(folder) as db:
        market.lines.attach(db, "market")
        line_files.write_header(db, folder)
        for copy in range(copies):
            ids = f"'M{copy:02}' || provider_id as provider_id, beneficiary_id || '{copy:02}' as beneficiary_id"
            lines = f"select * replace ({ids}, line_id + {copy << 48} as line_id) from market"
            line_files.write_lines(db, lines, market.account.filled, line_files.final_part(folder, copy), True)
    return replace(market, version=f"{market.version}x{copies}", folder=folder)


def questions(dataset: Dataset, target: float, seed: int) -> Iterator[Measurement]:
    """Each question is new to the process, so no answer is a remembered one."""
    size = f"{len(dataset.lines) / 1e6:.1f} million lines"
    yield _timed(f"Once for a version of {size}: everyone's sums", [partial(_summed, dataset)])
    yield _timed("Once too: Explore's two copies", [partial(shortcuts.copies, dataset)])
    providers = _some(views.providers(dataset), "provider_id", seed)
    yield _timed(f"A profile, on {size}", [partial(_profile, dataset, each) for each in providers], target)
    patients = _some(dataset.lines, "beneficiary_id", seed)
    yield _timed(f"A patient, on {size}", [partial(_story, dataset, each) for each in patients], target)
    for by in GROUPINGS:
        regroup = partial(View(Selection(), by).groups, dataset, LISTED)
        yield _timed(f"All {size} by {' and '.join(by)}", [regroup], target)
    commonest = codes(dataset).query("select code from t order by paid desc limit 1").code[0]
    who_bills = partial(View.of(dataset, Selection.of(code=commonest)).groups, dataset, LISTED)
    yield _timed(f"The best paid code by provider, on {size}", [who_bills], target)


def _summed(dataset: Dataset) -> None:
    views.providers(dataset)
    codes(dataset)
    sums(dataset, BILLING)


def _profile(dataset: Dataset, provider_id: str) -> list[object]:
    """Among its whole specialty, which is more peers than the model names."""
    found = Profile.open(dataset, provider_id, None)
    return [wording.finding(found), found.habits, found.codes, found.trend, wording.partners(found)]


def _story(dataset: Dataset, patient_id: str) -> list[object]:
    story = Story.open(dataset, patient_id)
    return [story.finding, story.diagnoses, story.providers()]


def _some(table: Table, column: str, seed: int) -> list[str]:
    drawn = table.query(f"select {column} from t using sample reservoir({ASKED} rows) repeatable ({seed})")
    return drawn[column].tolist()


def _timed(job: str, askings: list[Callable[[], object]], target: float | None = None) -> Measurement:
    """The median of the askings. CPU time is that of all threads together."""
    clock, cpu = [], []
    for ask in askings:
        started = time.perf_counter(), time.process_time()
        ask()
        clock.append(time.perf_counter() - started[0])
        cpu.append(time.process_time() - started[1])
    result = f"{median(clock):.2f} s; {median(cpu):.2f} s of CPU"
    if target is None:
        return Measurement(job, "", result, None)
    return Measurement(job, f"Under {target:g} s", result, median(clock) < target)
