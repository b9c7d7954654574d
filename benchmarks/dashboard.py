"""What a user waits for in Chromium: the start, and the demo."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measurement import Measurement
from engine.workspace import Workspace
from scripts import driving


def measure(seed: int) -> Iterator[Measurement]:
    if not driving.CHROMIUM:
        yield Measurement("The dashboard", "", "Skipped: needs Chromium", None)
        return
    with tempfile.TemporaryDirectory() as name, driving.chromium() as browser:
        folder = Path(name)
        workspace = Workspace.open(folder / "home")
        for when, limit in (("the first time ever, compiling included", 20), ("after a restart", 3)):
            tab, start = driving.new_tab(browser), time.perf_counter()
            with driving.Server(workspace.home, NUMBA_CACHE_DIR=str(folder / "compiled")) as server:
                tab.goto(f"{server.url}/upload")
                tab.get_by_role("button", name="Try the demo").wait_for()
                first_page = time.perf_counter() - start
                driving.settle(tab, quiet=2)
                start = time.perf_counter()
                tab.get_by_role("button", name="Try the demo").click()
                tab.wait_for_function("document.body.textContent.includes('are worth a look')")
                leads = time.perf_counter() - start
            yield Measurement(f"Demo button to leads, {when}", f"Under {limit} s", f"{leads:.1f} s", leads < limit)
        yield Measurement("From the command to the first page", "Under 3 s", f"{first_page:.1f} s", first_page < 3)
