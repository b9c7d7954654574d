"""Regenerate the manual's screenshots from the demo: `make screenshots`."""

import tempfile
from pathlib import Path

from scripts.driving import Server, chromium, new_tab, open_demo, press, settle, visit

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder, "home")) as server, chromium() as browser:
        tab = new_tab(browser, height=900)

        def shoot(name: str) -> None:
            tab.mouse.move(0, 0)
            settle(tab, quiet=1)
            tab.screenshot(path=IMAGES / f"{name}.png")

        open_demo(tab, server.url)
        shoot("leads")
        tab.get_by_text("Take the five-minute tour").click()
        press(tab, "An upcoder explained")
        shoot("provider")
        for step in ("Draw a sample of claims", "Draw the sample", "Appraise", "Fill in the review"):
            press(tab, step)
        shoot("appraise")
        press(tab, "Back to the provider")
        press(tab, "Open a case")
        tab.get_by_label("Allegation").fill("Bills the longest office visits far more often than its peers.")
        tab.get_by_label("Case owner").fill("Audit team")
        press(tab, "Open the case")
        shoot("case")
        for title in ("Rings", "Strata"):
            visit(tab, title)
            shoot(title.lower())


if __name__ == "__main__":
    main()
