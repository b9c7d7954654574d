"""A laptop lets in its owner with no extra step, and nobody else."""

import re
import sys
import time
from pathlib import Path

import psutil
import pytest

from scripts.driving import CLAIMSCOPE, Server

ROOT = Path(__file__).parents[2]
STARTS = {
    "claimscope": [*CLAIMSCOPE, "serve", "--port"],
    "streamlit": [sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py"), "--server.port"],
}


@pytest.mark.parametrize("start", STARTS)
def test_the_browser_is_opened_through_a_private_file_and_stays_in_after_a_restart(browser, workspace, tmp_path, start):
    (opener := tmp_path / "browser").write_text(f'#!/bin/sh\ncd {tmp_path}; echo "$@" > new; mv new arguments\n')
    opener.chmod(0o700)
    server = Server(workspace.home, CLAIMSCOPE_KEY="", BROWSER=str(opener), STREAMLIT_SERVER_HEADLESS="false")
    server.command = [*STARTS[start], str(server.port)]
    with server, browser.new_context() as owner, browser.new_context() as other:
        owner.set_default_timeout(120_000)
        key = re.search(rf"{server.url}/\?key=(\w{{64}})", server.log.read_text())[1]
        for _ in range(600):
            if not (tmp_path / "arguments").exists():
                time.sleep(0.1)
        file = (tmp_path / "arguments").read_text().strip()
        assert key not in file + " ".join(psutil.Process(server.process.pid).cmdline())
        assert not any((workspace.home / "dashboard" / name).stat().st_mode & 0o077 for name in ("key", "open.html"))

        tab = owner.new_page()
        tab.goto(file, wait_until="commit")
        tab.get_by_role("button", name="Try the demo").wait_for()
        assert key not in tab.url and tab.evaluate("document.cookie").count(key) == 0
        assert other.request.get(server.url).status == 401

        server.stop()
        server.start()
        tab.goto(f"http://localhost:{server.port}/upload")
        tab.get_by_role("button", name="Try the demo").wait_for()
