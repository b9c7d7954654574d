"""A laptop's key. Every account on a machine can reach its loopback address, but only the owner can read the key."""

import hashlib
import os
import secrets
from pathlib import Path
from urllib.parse import urlencode

from filelock import FileLock
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response

from engine.errors import InputError
from pages.server.notice import notice

PARAMETER = "key"
SHORTEST = 32
COOKIE_SECONDS = 400 * 24 * 3600  # The longest that browsers allow
WITHOUT_KEY = (
    "This dashboard opens only for the person who started it. If that is you, open the address that ClaimScope "
    "printed when it started, which ends in a key. This browser will then remember it."
)


def key_in(folder: Path) -> str:
    """CLAIMSCOPE_KEY, or else the key kept in this private folder. It is kept so that open tabs outlast a restart."""
    if given := os.environ.get("CLAIMSCOPE_KEY"):
        if len(given) < SHORTEST or not (given.isascii() and given.isalnum()):
            raise InputError(f"CLAIMSCOPE_KEY must be at least {SHORTEST} letters and digits.")
        return given
    file = folder / "key"
    with FileLock(folder / "key.lock"):
        if not (file.exists() and len(content := file.read_bytes()) >= SHORTEST and content.isalnum()):
            write_privately(file, secrets.token_hex(32))
        return file.read_text(encoding="ascii")


def write_privately(file: Path, text: str) -> None:
    file.unlink(missing_ok=True)
    file.touch(mode=0o600)
    file.write_text(text, encoding="utf-8")


def cookie_name(key: str) -> str:
    """Ports share their cookies, so each key needs a name of its own."""
    return f"claimscope_key_{hashlib.sha256(key.encode()).hexdigest()[:8]}"


def check_key(request: HTTPConnection, key: str) -> Response | None:
    """What to answer in place of the page. A key in the address becomes a cookie, and leaves the address."""
    if _matches(request.query_params.get(PARAMETER, ""), key):
        onward = RedirectResponse(_address_without_key(request), headers={"Cache-Control": "no-store"})
        onward.set_cookie(cookie_name(key), key, max_age=COOKIE_SECONDS, httponly=True)
        return onward
    if _matches(request.cookies.get(cookie_name(key), ""), key):
        return None
    if request.url.hostname == "localhost" and request.scope["server"][0] == "127.0.0.1":
        return RedirectResponse(request.url.replace(hostname="127.0.0.1"))  # Where the owner's cookie is
    return notice(WITHOUT_KEY, 401)


def _matches(given: str, key: str) -> bool:
    return secrets.compare_digest(given.encode(), key.encode())


def _address_without_key(request: HTTPConnection) -> str:
    query = urlencode([(name, value) for name, value in request.query_params.multi_items() if name != PARAMETER])
    return str(request.url.replace(query=query))
