"""A team's server: signing in and out through Streamlit's own routes, with a session that we can end."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from http.cookies import SimpleCookie
from typing import Any
from urllib.parse import quote, unquote

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.user_info import generate_login_redirect_url
from streamlit.web.server.starlette.starlette_server_config import USER_COOKIE_NAME
from streamlit.web.server.starlette.starlette_websocket import _get_signed_cookie_with_chunks

from engine.core.access_log import log_access
from engine.core.safekeeping import DamagedLog
from engine.workspace import Workspace
from pages.server import connections, policy
from pages.server.notice import SIGN_IN, SIGN_OUT, notice, refuse
from pages.server.sessions import Session, Sessions

User = Mapping[str, Any]

SESSION_COOKIE, RETURN_COOKIE = "claimscope_session", "claimscope_return"
LOGIN, LOGOUT, CALLBACK = "/auth/login", "/auth/logout", "/oauth2callback"
UNREACHABLE = (
    "The sign-in provider cannot be reached. Ask whoever runs this server to check its server_metadata_url, and that "
    "the provider's certificate is trusted."
)
UNCONFIRMED = (
    "The sign-in could not be confirmed. Its link may be old, or from another browser, so try again. If this goes on, "
    "ask whoever runs this server to check its client_secret and its clock."
)


class SignIn:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.sessions = Sessions(Workspace.at().folder("dashboard") / "sessions", 60 * policy.idle_minutes())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope)
        user = _user(request.cookies)
        session = self.sessions.find(policy.email_of(user), request.cookies.get(SESSION_COOKIE, ""))
        if scope["path"] == LOGOUT and session.is_live:
            self.sessions.end_all(policy.email_of(user))
            _log(user, "signed out")
        if scope["type"] == "http" and scope["path"] in (LOGIN, LOGOUT, CALLBACK):
            answer = await _answer_of(self.app, scope, receive)
            return await self._explained(request, answer, session)(scope, receive, send)
        if instead := _instead_of_the_page(request, user, session):
            return await refuse(instead, scope, receive, send)
        if scope["type"] == "websocket":
            return await self.app(scope, connections.until_it_ends(receive, send, session), send)
        return await self.app(scope, connections.noting_uploads(receive, session), send)

    def _explained(self, request: HTTPConnection, answer: Response, session: Session) -> Response:
        """Streamlit answers a failed sign-in just as a good one, with a silent redirect to the start."""
        path, query = request.scope["path"], request.query_params
        if path == LOGIN and answer.status_code >= 400:
            return notice(UNREACHABLE, 502, SIGN_IN)
        if path != CALLBACK:
            return answer
        if user := _user(_cookies_set_by(answer)):
            return self._signed_in(user, answer)
        if session.is_live or not query.keys() & {"code", "error"}:  # Back was pressed, or this ends a sign-out.
            return answer
        # Anyone can write a link with an error in it, so only one that answers this browser's own request is quoted.
        if "error" in query and f"_state_default_{query.get('state')}" in request.scope.get("session", {}):
            reason = query.get("error_description") or query["error"]
            return notice(f"The sign-in provider refused, and said: “{reason[:300]}”.", 401, SIGN_IN)
        return notice(UNCONFIRMED, 401, SIGN_IN)

    def _signed_in(self, user: User, answer: Response) -> Response:
        _log(user, "signed in" if policy.role_of(user) else "was refused")
        token, secure = self.sessions.begin(policy.email_of(user)), policy.public_address().scheme == "https"
        answer.set_cookie(SESSION_COOKIE, token, httponly=True, secure=secure)  # It goes when the browser closes.
        return answer


def _instead_of_the_page(request: HTTPConnection, user: User, session: Session) -> Response | None:
    path = request.scope["path"]
    if path == "/sign-in":
        return RedirectResponse(generate_login_redirect_url("default"))
    if not session.is_live:
        idle = f"You were signed out after {policy.idle_minutes():g} minutes without use."
        asking = notice(idle if session.has_expired else "You are signed out.", 401, SIGN_IN)
        if request.query_params and re.fullmatch(r"/[\w-]*", path):  # A link should still open after the detour.
            asking.set_cookie(RETURN_COOKIE, quote(f"{path}?{request.url.query}", safe=""), httponly=True)
        return asking
    if not policy.role_of(user):
        return notice(_why_refused(user), 403, SIGN_OUT)
    if path == "/" and re.match(r"/[\w?]", link := unquote(request.cookies.get(RETURN_COOKIE, ""))):
        back = RedirectResponse(link)
        back.delete_cookie(RETURN_COOKIE)
        return back
    return None


def _why_refused(user: User) -> str:
    if not (email := policy.email_of(user)):
        return (
            "The sign-in provider did not give your email address. Ask whoever runs it to put the email claim in "
            "the ID token."
        )
    if not policy.is_verified(user):
        return f"The sign-in provider has not verified that {email} is your address."
    return f"{email} is not on the list of people who may use this server. Ask whoever runs it to add you."


def _user(cookies: Mapping[str, str]) -> User:
    """Empty where nobody has signed in."""
    # Streamlit has no public way to read its identity cookie outside a page; the sign-in tests pin this one.
    signed = _get_signed_cookie_with_chunks(dict(cookies), USER_COOKIE_NAME)
    user = json.loads(signed) if signed else {}
    return user if user.get("is_logged_in") else {}


def _log(user: User, action: str) -> None:
    with suppress(DamagedLog):  # An administrator must get in, to recover it.
        log_access(Workspace.open(actor=policy.name_of(user)), action, "", "")


async def _answer_of(app: ASGIApp, scope: Scope, receive: Receive) -> Response:
    """What the app would send, held back."""
    messages: list[Message] = []

    async def hold(message: Message) -> None:
        messages.append(message)

    await app(scope, receive, hold)
    answer = Response(b"".join(message.get("body", b"") for message in messages), messages[0]["status"])
    answer.raw_headers = MutableHeaders(scope=messages[0]).raw
    return answer


def _cookies_set_by(answer: Response) -> dict[str, str]:
    cookies = [SimpleCookie(header) for header in answer.headers.getlist("set-cookie")]
    return {name: cookie[name].value for cookie in cookies for name in cookie if cookie[name].value}
