"""Drive a real server with a real browser: for the browser tests, the benchmarks and the screenshots."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import parse_qsl, urlparse

from playwright.sync_api import Browser, Page, sync_playwright

from pages.server.key import cookie_name, key_in

# CI points this at a clean install of the wheel.
CLAIMSCOPE = [os.environ.get("CLAIMSCOPE_TEST_PYTHON", sys.executable), "-m", "engine"]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
HEADER_HEIGHT = 33  # Of a table, in pixels
BUSY = (
    '[data-testid="stApp"]:not([data-test-script-state="notRunning"]), [data-testid="stProgress"], '
    '[data-testid="stSpinner"], [data-testid="stSkeleton"], [data-stale="true"]'
)
ERRORS = '[data-testid="stAlertContentError"], [data-testid="stException"]'


@cache
def shared_key() -> str:
    """Every `Server` is given this key and every `new_tab` holds it, in whichever process each was made."""
    (folder := Path(__file__).parents[1] / "build" / "driving").mkdir(mode=0o700, parents=True, exist_ok=True)
    return key_in(folder)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    """`claimscope serve` on loopback, storing in `home`. Its output goes to `log`."""

    def __init__(self, home: Path, *arguments: object, port: int | None = None, **environment: str) -> None:
        self.home, self.port = Path(home), port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = self.home.with_name(f"server-{self.port}.log")
        self.command = [*CLAIMSCOPE, "serve", *map(str, arguments), "--no-browser", "--port", str(self.port)]
        self.environment = {**os.environ, "CLAIMSCOPE_HOME": str(home), "CLAIMSCOPE_KEY": shared_key(), **environment}

    def start(self) -> "Server":
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("ab") as log:
            streams = {"stdout": log, "stderr": log}
            self.process = subprocess.Popen(self.command, env=self.environment, cwd=self.log.parent, **streams)
        for _ in range(2400):
            if self.process.poll() is not None:
                break
            with suppress(OSError), closing(HTTPConnection("127.0.0.1", self.port, timeout=120)) as probe:
                probe.request("GET", "/_stcore/health")
                probe.getresponse()
                return self
            time.sleep(0.05)
        self.stop()
        raise RuntimeError(f"The server did not start: {self.log.read_text(encoding='utf-8')}")

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> "Server":
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


def new_tab(browser: Browser, width: int = 1366, height: int = 768, dark: bool = False) -> Page:
    """A tab with cookies of its own, and the key."""
    context = browser.new_context(viewport={"width": width, "height": height}, color_scheme="dark" if dark else "light")
    context.add_cookies([{"name": cookie_name(shared_key()), "value": shared_key(), "url": "http://127.0.0.1"}])
    context.set_default_timeout(120_000)
    return context.new_page()


def settle(tab: Page, quiet: float = 0.6, timeout: float = 600) -> None:
    """Wait until the page has been drawn and idle for `quiet` seconds."""
    tab.locator('[data-testid="stMain"] [data-testid="stElementContainer"]').first.wait_for()
    start = last_busy = time.monotonic()
    while time.monotonic() - last_busy < quiet:
        if time.monotonic() - start > timeout:
            raise TimeoutError("The page is still busy")
        if tab.locator(BUSY).count():
            last_busy = time.monotonic()
        tab.wait_for_timeout(50)


def visit(tab: Page, title: str) -> None:
    """Go to a page by its name in the sidebar."""
    tab.get_by_test_id("stSidebarNavLink").filter(has_text=title).click()
    tab.get_by_role("heading", name=title, exact=True).wait_for()
    settle(tab)


def press(tab: Page, label: str) -> None:
    tab.get_by_role("button", name=label).first.click()
    settle(tab)


def choose(tab: Page, label: str, option: str) -> None:
    tab.get_by_role("combobox", name=label).click()
    tab.get_by_role("option", name=option).first.click()
    tab.mouse.click(800, 20)  # Closes the list. Escape would also clear the choice.
    settle(tab)


def expand(tab: Page, label: str) -> None:
    tab.locator("summary").filter(has_text=label).first.click()
    settle(tab)


def address(tab: Page) -> dict[str, str]:
    """The parameters in the tab's address."""
    return dict(parse_qsl(urlparse(tab.url).query))


def downloaded(tab: Page, label: str) -> bytes:
    with tab.expect_download() as download:
        tab.get_by_role("button", name=label).first.click()
    return download.value.path().read_bytes()


def open_row(tab: Page, row: int, table: int = 0, heading: str = "Provider") -> None:
    """Click a row's Open button. The table is a canvas, so this goes by position."""
    grid = tab.get_by_test_id("stDataFrame").nth(table)
    rows = int(grid.locator("[aria-rowcount]").get_attribute("aria-rowcount") or 0) - 1
    row_height = (grid.locator(".dvn-scroller").evaluate("table => table.scrollHeight") - HEADER_HEIGHT) / rows
    spot = {"x": 32, "y": HEADER_HEIGHT + row_height * (row + 0.5)}
    grid.hover(position=spot)
    tab.wait_for_timeout(200)
    grid.click(position=spot, delay=50)
    tab.get_by_role("heading", name=re.compile(f"^{heading}")).first.wait_for()
    settle(tab)


def click_point(tab: Page, chart: int, selector: str = ".scatterlayer .point >> nth=-1") -> None:
    """Plotly takes a click only on what the pointer has come to rest on."""
    point = tab.get_by_test_id("stPlotlyChart").nth(chart).locator(selector)
    point.scroll_into_view_if_needed()
    box = point.bounding_box()
    assert box
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    tab.mouse.move(*middle, steps=3)
    tab.wait_for_timeout(300)
    tab.mouse.click(*middle, delay=50)
    settle(tab)


def open_demo(tab: Page, url: str) -> None:
    tab.goto(f"{url}/upload")
    tab.get_by_role("button", name="Try the demo").click()
    tab.get_by_text("are worth a look").wait_for(timeout=600_000)
