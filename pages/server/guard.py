"""The check on every request, downloads and WebSockets included, before Streamlit sees it."""

import re
import secrets
from functools import cached_property

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pages.server import policy
from pages.server.key import check_key
from pages.server.notice import refuse
from pages.server.sign_in import SignIn
from pages.server.startup import laptop_key

VISITOR_COOKIE = "claimscope_visitor"
HEALTH = "/_stcore/health"
UPLOADS = "/_stcore/upload_file"
FORWARDED = re.compile(r"forwarded|via|x-real-ip|x-forwarded-.*")
HEADERS = {
    # The browser itself then refuses to contact anything but this server.
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'self'",
    "Referrer-Policy": "same-origin",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request, mode = HTTPConnection(scope), policy.mode()
        is_open = scope["path"] == HEALTH
        answer = _refusal(request, mode)
        if mode == "laptop" and not (answer or is_open):
            answer = check_key(request, laptop_key())
        if answer:
            return await refuse(answer, scope, receive, send)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                # A page that the browser kept would open with no sign-in, and then wait for ever to connect.
                if scope["path"].startswith("/media/") or "text/html" in headers.get("content-type", ""):
                    headers["Cache-Control"] = "no-store"
                if mode == "demo" and VISITOR_COOKIE not in request.cookies:
                    cookie = f"{VISITOR_COOKIE}={secrets.token_hex(16)}; Path=/; HttpOnly; SameSite=Lax"
                    headers.append("Set-Cookie", cookie)
            await send(message)

        app = self._behind_sign_in if mode == "team" and not is_open else self.app
        return await app(scope, receive, send_guarded)

    @cached_property
    def _behind_sign_in(self) -> ASGIApp:
        return SignIn(self.app)


def _refusal(request: HTTPConnection, mode: policy.Mode) -> Response | None:
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    if origin is not None and origin.partition("://")[2] != host:
        reason = "requests from other sites"
    elif mode == "laptop" and not policy.is_loopback(re.sub(r":\d+$", "", host).strip("[]")):
        reason = "any address but this machine's own"
    elif mode == "laptop" and any(FORWARDED.fullmatch(name) for name in request.headers):
        reason = "forwarded requests until sign-in is set up"
    elif mode == "demo" and request.scope["path"].startswith(UPLOADS):
        reason = "uploads to the public demo"
    elif mode == "team" and host != policy.public_address().netloc:
        reason = "any address but the one in its sign-in settings"
    else:
        return None
    return PlainTextResponse(f"ClaimScope refuses {reason}.", 403)
