"""What a user waits for in Chromium on each page, once its result is stored."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

from playwright.sync_api import Page

from app import PAGES
from benchmarks import large_files
from benchmarks.measurement import Measurement
from engine.casework.cases.changes import open_case
from engine.casework.cases.subjects import providers_as_subjects
from engine.casework.leads import current_queue
from engine.coclustering.settings import Settings
from engine.core.choices import save_choice
from engine.core.tokens import token_for
from engine.data import Dataset, open_dataset
from engine.data.simulator.claims import simulate_claims
from engine.explore.selection import Selection
from engine.explore.view import View
from engine.workspace import Workspace
from pages.sections.coclusters.settings import REMEMBERED
from scripts import driving

TITLES = {name: title for pages in PAGES.values() for name, title, _ in pages} | {"case": "Case"}
ROUNDS, STEPS = 3, 9
# Choosing the numbers of clusters takes minutes at this size, and the pages draw as much without it.
QUICK_CLUSTERS = Settings(provider_clusters=8, beneficiary_clusters=8, chains=2, sweeps=20)
# Timed in the page itself, until what was asked for has been drawn and the script has stopped.
TIMED = """async ([wanted, busy]) => {{
    const start = performance.now();
    {act};
    while (!({arrived}) || document.querySelector(busy)) await new Promise(requestAnimationFrame);
    return (performance.now() - start) / 1000;
}}"""
GO = TIMED.format(  # As Forward does, which unlike the sidebar can reach a case, a patient or a view.
    act='history.pushState({}, "", wanted.address); dispatchEvent(new PopStateEvent("popstate"))',
    arrived='document.querySelector("h1")?.textContent === wanted.title',
)
NEXT = TIMED.format(
    act='[...document.querySelectorAll("button")].find(button => button.textContent.startsWith("Next")).click()',
    arrived="document.body.textContent.includes(`Id ${wanted}`)",
)

Stop = tuple[str, dict[str, str]]  # A page's name, and the parameters of its address


def measure(seed: int) -> Iterator[Measurement]:
    if not (driving.CHROMIUM and large_files.THREE_STATES.exists()):
        yield Measurement("Stored pages", "", "Skipped: needs Chromium and the three states' file", None)
        return
    with tempfile.TemporaryDirectory() as name, driving.chromium() as browser:
        folder = Path(name)
        simulate_claims(6000, seed).claims.to_parquet(folder / "claims.parquet")
        files = {
            "2 million claim lines": folder / "claims.parquet",
            "a million providers": large_files.thin_part_b(folder / "part_b_2012.csv", 1_000_000, seed),
        }
        for size, file in files.items():
            dataset = open_dataset(Workspace.open(folder / "home"), [file])
            with driving.Server(dataset.workspace.home, CLAIMSCOPE_DATASET=dataset.id) as server:
                tab = driving.new_tab(browser)
                yield every_page(tab, server.url, dataset, size)
                yield from (next_provider(tab, server.url, dataset, size, view) for view in ("Why", "Profile"))
                tab.close()


def every_page(tab: Page, url: str, dataset: Dataset, size: str) -> Measurement:
    stops, received = route(dataset), list[int]()
    tab.on("websocket", lambda socket: socket.on("framereceived", lambda frame: received.append(len(frame))))
    tab.goto(f"{url}/upload")
    driving.settle(tab)
    for stop in stops.values():  # Fits what is not stored yet.
        go(tab, dataset, stop, quiet=0.8)
    times: dict[str, list[float]] = {label: [] for label in stops}
    sent = 0
    for label, stop in list(stops.items()) * ROUNDS:
        received.clear()
        times[label].append(go(tab, dataset, stop))
        sent = max(sent, sum(received))
    seconds = {label: median(each) for label, each in times.items()}
    result = ", ".join(f"{label} {value:.2f}" for label, value in seconds.items()) + f" s; at most {sent / 1e6:.2f} MB"
    met = max(seconds.values()) < 0.5 and sent < 2e6
    return Measurement(f"Stored pages: {size}", "Under 0.5 s and 2 MB", result, met)


def next_provider(tab: Page, url: str, dataset: Dataset, size: str, view: str) -> Measurement:
    """With this tab open. The server has not shown it for any of these providers before."""
    first, *others = _leads(dataset, STEPS + 1)
    tab.goto(f"{url}/provider?provider={first}&provider_tab={view}")
    seconds = []
    for provider in others:
        driving.settle(tab, quiet=0.3)
        seconds.append(tab.evaluate(NEXT, [provider, driving.BUSY]))
    result = f"{median(seconds):.2f} s, median of {STEPS}"
    return Measurement(f"Next provider, on {view}: {size}", "Under 0.5 s", result, median(seconds) < 0.5)


def route(dataset: Dataset) -> dict[str, Stop]:
    """Every page that applies, by label. No two neighbours have one title, by which a page is known to have come."""
    (lead,) = _leads(dataset, 1)
    case = open_case(dataset, providers_as_subjects(dataset, [lead]), "Tip", "A trial", queue=current_queue(dataset))
    save_choice(dataset, REMEMBERED, QUICK_CLUSTERS)
    own = dataset.lines.where(provider_id=lead).iloc[0]
    stops: dict[str, Stop] = {title: (name, {}) for name, title in TITLES.items() if name != "upload"}
    stops |= {
        "Provider": ("provider", {"provider": lead, "provider_tab": "Why"}),
        "Explore": ("explore", {"view": token_for(dataset, View(Selection()))}),
        "Case": ("case", {"case": case.number}),
        "Explore by provider": ("explore", {"view": token_for(dataset, View(Selection(), ("provider_id",)))}),
        "Profile": ("provider", {"provider": lead, "provider_tab": "Profile"}),
        "Explore a code": ("explore", {"view": token_for(dataset, View.of(dataset, Selection.of(code=own.code)))}),
        "Upload": ("upload", {}),
    }
    if dataset.has("beneficiary_id"):
        return stops | {"Patient": ("patient", {"patient": token_for(dataset, own.beneficiary_id)})}
    return {label: stop for label, stop in stops.items() if label not in ("Patient", "Rings")}


def go(tab: Page, dataset: Dataset, stop: Stop, quiet: float = 0.3) -> float:
    """The seconds until the page is there. One that shows an error has not been timed."""
    seconds = tab.evaluate(GO, [{"address": address(dataset, stop), "title": TITLES[stop[0]]}, driving.BUSY])
    driving.settle(tab, quiet)
    assert not tab.locator(driving.ERRORS).count(), stop
    return seconds


def address(dataset: Dataset, stop: Stop) -> str:
    name, parameters = stop
    return f"/{name}?{urlencode({'dataset': dataset.id, **parameters})}"


def _leads(dataset: Dataset, count: int) -> list[str]:
    return list(current_queue(dataset).leads.query(f"from t order by rank limit {count}").provider_id)
