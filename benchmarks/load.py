"""Ten browser sessions click through leads and then every page, on two datasets, while two fits run."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import psutil
from playwright.sync_api import Page

from benchmarks.measurement import Measurement
from benchmarks.stored_pages import address, route
from engine.casework.leads import QueueSettings, queue
from engine.casework.worklist import Worklist
from engine.data import Dataset, add_files, load_dataset
from engine.data.simulator.claims import simulate_claims
from engine.workspace import Workspace
from scripts import driving

SESSIONS, ROUNDS = 10, 18


def measure(seed: int) -> Iterator[Measurement]:
    if not driving.CHROMIUM:
        yield Measurement("Load", "", "Skipped: needs Chromium", None)
        return
    with tempfile.TemporaryDirectory() as folder, driving.chromium() as browser:
        workspace = Workspace.open(Path(folder, "home"))
        worked = [_dataset(workspace, name, 600, seed + n) for n, name in enumerate(("North", "South"))]
        fresh = [_dataset(workspace, name, 4000, seed + n) for n, name in enumerate(("East", "West"))]
        leads = [list(Worklist.open(d, queue(d, QueueSettings.current(d))).rows().provider_id) for d in worked]

        with driving.Server(workspace.home, NUMBA_THREADING_LAYER="workqueue") as server:
            tabs = [driving.new_tab(browser) for _ in range(SESSIONS)]
            for n, tab in enumerate(tabs):
                tab.goto(f"{server.url}/provider?dataset={worked[n % 2].id}&provider={leads[n % 2][0]}")
                tab.get_by_role("tab", name="Why").wait_for()
                driving.settle(tab)
            waiting = [driving.new_tab(browser) for _ in range(3)]  # Two of them ask for the same fit.
            for tab, dataset in zip(waiting, [*fresh, fresh[0]], strict=True):
                tab.goto(f"{server.url}/leads?dataset={dataset.id}")

            errors, mixed, memory, written = 0, 0, [], set()
            for step in range(1, ROUNDS + 1):
                for tab in tabs:
                    tab.keyboard.press("n")
                for n, tab in enumerate(tabs):
                    # A busy machine may not have begun the next run yet, which would look like an idle page.
                    tab.wait_for_function("left => !location.search.includes(left)", arg=leads[n % 2][step - 1])
                    driving.settle(tab, quiet=0.2)
                    errors += tab.locator(driving.ERRORS).count()
                    mixed += parse_qs(urlsplit(tab.url).query)["provider"] != [leads[n % 2][step]]
                    mixed += worked[n % 2].name not in tab.get_by_test_id("stSidebar").inner_text()
                memory.append(psutil.Process(server.process.pid).memory_info().rss / 1e9)
                written |= {(path, path.stat().st_mtime_ns) for path in workspace.home.glob("cache/*/*/result.json")}
            pages, page_errors, page_mix_ups = _every_page(tabs, worked, server.url)
            errors, mixed = errors + page_errors, mixed + page_mix_ups
            for tab in waiting:
                tab.get_by_text("are worth a look").wait_for(timeout=600_000)
            crashes = int(server.process.poll() is not None)

    job = f"{SESSIONS} sessions, {SESSIONS * ROUNDS} leads, {pages} pages, 2 fits, numba's workqueue layer"
    result = f"{errors} errors, {mixed} mix-ups, {crashes} crashes"
    yield Measurement(job, "No error, mix-up or crash", result, not (errors or mixed or crashes))
    repeats = len(written) - len({path for path, _ in written})
    yield Measurement("Results stored twice, with two sessions asking for one fit", "None", str(repeats), not repeats)
    thirds = [max(memory[start : start + ROUNDS // 3]) for start in range(0, ROUNDS, ROUNDS // 3)]
    result = ", ".join(f"{peak:.2f}" for peak in thirds) + " GB"
    yield Measurement("Server memory in each third", "Levels off", result, thirds[2] < 1.05 * max(thirds[:2]))


def _every_page(tabs: list[Page], worked: list[Dataset], url: str) -> tuple[int, int, int]:
    """The sessions share out both datasets' pages, and open them at once. Counts the pages, errors and mix-ups."""
    visits = [(dataset, stop) for dataset in worked for stop in route(dataset).values()]
    errors = mixed = 0
    for start in range(0, len(visits), len(tabs)):
        together = list(zip(tabs, visits[start:], strict=False))
        for tab, (dataset, stop) in together:
            tab.goto(url + address(dataset, stop))
        for tab, (dataset, _) in together:
            tab.get_by_test_id("stSidebar").get_by_text("Dataset:").wait_for()
            driving.settle(tab, quiet=0.2)
            errors += tab.locator(driving.ERRORS).count()
            mixed += dataset.name not in tab.get_by_test_id("stSidebar").inner_text()
    return len(visits), errors, mixed


def _dataset(workspace: Workspace, name: str, providers: int, seed: int) -> Dataset:
    with workspace.scratch() as folder:
        simulate_claims(providers, seed).claims.to_parquet(folder / "claims.parquet")
        return load_dataset(workspace, add_files(workspace, name, [folder / "claims.parquet"]).id)
