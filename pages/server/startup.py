"""What happens once, however the server is started."""

import os
import sys
import tempfile
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from html import escape
from threading import Thread

import streamlit as st
from streamlit import config

from engine.errors import InputError
from engine.workspace import Workspace
from pages.server import key, policy

OPENER = '<!doctype html><meta http-equiv="refresh" content="0; url={0}"><a href="{0}">Open ClaimScope</a>'


@asynccontextmanager
async def serving(app: object) -> AsyncIterator[None]:
    try:
        workspace, address = Workspace.at(), _address()
        policy.idle_minutes()  # A wrong setting stops the start, not the first visit.
    except InputError as refusal:
        print(f"Error: {refusal}", file=sys.stderr, flush=True)
        os._exit(2)  # Any exception would be printed as a traceback.
    # Libraries' temporary files, such as an upload on its way in, belong in the private folder too.
    with workspace.scratch() as folder:
        _announce(workspace, address)
        tempfile.tempdir = str(folder)
        yield


@cache
def laptop_key() -> str:
    return key.key_in(Workspace.at().folder("dashboard"))


def _announce(workspace: Workspace, address: str) -> None:
    if config._server_mode in ("asgi-server", "asgi-mounted"):  # Another program, such as uvicorn, has chosen the port.
        if policy.mode() == "laptop":
            print(f"\n  Add ?{key.PARAMETER}={laptop_key()} to this server's address.\n", flush=True)
        return
    print(f"\n  Open ClaimScope at {address}\n", flush=True)
    if not st.get_option("server.headless"):
        # Through a file, since every account can see the arguments with which a browser is started.
        opener = workspace.folder("dashboard") / "open.html"
        key.write_privately(opener, OPENER.format(escape(address)))
        Thread(target=webbrowser.open, args=[opener.as_uri()], daemon=True).start()


def _address() -> str:
    if policy.mode() == "team":
        return policy.public_address().geturl()
    # Not by the name localhost: another account could answer to that on the same port, over IPv6.
    host = st.get_option("server.address")
    if host in (None, "0.0.0.0", "::", "localhost"):
        host = "127.0.0.1"
    elif ":" in host:
        host = f"[{host}]"
    query = f"?{key.PARAMETER}={laptop_key()}" if policy.mode() == "laptop" else ""
    return f"http://{host}:{st.get_option('server.port')}/{query}"
