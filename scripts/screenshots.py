"""Regenerate the manual's screenshots from the demo: `make screenshots`."""

import tempfile
from pathlib import Path

from scripts.driving import Server, chromium, new_tab, open_demo, open_row, press, settle, visit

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
        press(tab, "Take the tour")
        for _ in range(2):
            press(tab, "Next stop")
        press(tab, "End the tour")
        shoot("provider")
        for title in ("Rings", "Strata", "Appraise"):
            visit(tab, title)
            shoot(title.lower())
        visit(tab, "Cases")
        open_row(tab, 0, heading=r"\d{4}-")
        shoot("case")


if __name__ == "__main__":
    main()
