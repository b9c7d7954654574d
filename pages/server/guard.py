"""The check on every request, downloads and WebSockets included, before Streamlit sees it."""

import json
import re
import secrets
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from streamlit.user_info import generate_login_redirect_url
from streamlit.web.server.starlette.starlette_server_config import USER_COOKIE_NAME
from streamlit.web.server.starlette.starlette_websocket import _get_signed_cookie_with_chunks

from pages.server import policy

VISITOR_COOKIE = "claimscope_visitor"
RETURN_COOKIE = "claimscope_return"
OPEN_PATHS = {"/auth/login", "/auth/logout", "/oauth2callback", "/_stcore/health"}
UPLOADS = "/_stcore/upload_file"
FORWARDED = re.compile(r"forwarded|via|x-real-ip|x-forwarded-.*")
HEADERS = {
    # The browser itself then refuses to contact anything but this server.
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'self'",
    "Referrer-Policy": "same-origin",
}
NOTICE = """<!doctype html><title>ClaimScope</title><meta name="color-scheme" content="light dark">
<body style="font: 17px/1.5 system-ui, sans-serif; max-width: 32em; margin: 20vh auto"><h1>ClaimScope</h1><p>{}</p>"""


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request, mode = HTTPConnection(scope), policy.mode()
        answer = _refusal(request, mode) or (_sign_in(request) if mode == "team" else None)
        if answer:
            return await (answer if scope["type"] == "http" else WebSocketClose(1008))(scope, receive, send)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                if scope["path"].startswith("/media/"):
                    headers["Cache-Control"] = "no-store"
                if mode == "demo" and VISITOR_COOKIE not in request.cookies:
                    cookie = f"{VISITOR_COOKIE}={secrets.token_hex(16)}; Path=/; HttpOnly; SameSite=Lax"
                    headers.append("Set-Cookie", cookie)
            await send(message)

        return await self.app(scope, receive, send_guarded)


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
    elif mode == "team" and host != urlsplit(policy.secrets("auth").get("redirect_uri", "")).netloc:
        reason = "any address but the one in its sign-in settings"
    else:
        return None
    return PlainTextResponse(f"ClaimScope refuses {reason}.", 403)


def _sign_in(request: HTTPConnection) -> Response | None:
    """What a team's server answers in place of the page, until an allowed person has signed in."""
    path = request.scope["path"]
    if path in OPEN_PATHS:
        return None
    if path == "/sign-in":
        return RedirectResponse(generate_login_redirect_url("default"))
    if (user := _user(request)) is None:
        notice = HTMLResponse(NOTICE.format('<a href="/sign-in">Sign in</a> to continue.'), 401)
        if request.query_params:  # A colleague's link should still open after the detour.
            link = quote(f"{path}?{request.url.query}", safe="")
            notice.set_cookie(RETURN_COOKIE, link, max_age=600, httponly=True)
        return notice
    if not policy.role_of(user):
        text = 'You are not on the list of people who may use this server. <a href="/auth/logout">Sign out</a>'
        return HTMLResponse(NOTICE.format(text), 403)
    if path == "/" and re.match(r"/\w", link := unquote(request.cookies.get(RETURN_COOKIE, ""))):
        back = RedirectResponse(link)
        back.delete_cookie(RETURN_COOKIE)
        return back
    return None


def _user(request: HTTPConnection) -> dict[str, Any] | None:
    # Streamlit has no public way to read its identity cookie outside a page; the sign-in tests pin this one.
    signed = _get_signed_cookie_with_chunks(request.cookies, USER_COOKIE_NAME)
    user = json.loads(signed) if signed else {}
    return user if user.get("is_logged_in") else None
