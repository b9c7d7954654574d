"""What is shown in place of the dashboard to someone who is not let in."""

from html import escape

from starlette.responses import HTMLResponse, Response
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocketClose

PAGE = """<!doctype html><html lang="en"><title>ClaimScope</title><meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,"><body style="font: 17px/1.5 system-ui, sans-serif; max-width: 32em; margin: 20vh auto">
<h1>ClaimScope</h1><p>{text}</p><p>{link}</p>"""
SIGN_IN, SIGN_OUT = '<a href="/sign-in">Sign in</a>', '<a href="/auth/logout">Sign out</a>'


def notice(text: str, status: int, link: str = "") -> HTMLResponse:
    headers = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer"}
    return HTMLResponse(PAGE.format(text=escape(text), link=link), status, headers)


async def refuse(answer: Response, scope: Scope, receive: Receive, send: Send) -> None:
    await (answer if scope["type"] == "http" else WebSocketClose(1008))(scope, receive, send)
