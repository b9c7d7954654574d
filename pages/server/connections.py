"""A request or a WebSocket lasts no longer than its session."""

import asyncio
from contextlib import suppress

from google.protobuf.message import DecodeError
from starlette.types import Message, Receive, Send
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from pages.server.sessions import Session

CHECK_SECONDS = 1


def noting_uploads(receive: Receive, session: Session) -> Receive:
    """A long upload is not idleness."""

    async def noting() -> Message:
        message = await receive()
        if message.get("body"):
            session.note_activity()
        return message

    return noting


def until_it_ends(receive: Receive, send: Send, session: Session) -> Receive:
    """For a tab's WebSocket. No click arrives after the session's end, and the tab leaves the claims that it shows."""

    async def guarded() -> Message:
        arriving = asyncio.ensure_future(receive())
        try:
            while session.is_live and not arriving.done():
                await asyncio.wait([arriving], timeout=CHECK_SECONDS)
        finally:
            arriving.cancel()
        if not session.is_live:
            await _send_away(send)
            return {"type": "websocket.disconnect", "code": 1008}
        if _is_by_a_person(message := arriving.result()):
            session.note_activity()
        return message

    return guarded


def _is_by_a_person(message: Message) -> bool:
    """As against a page's timer, which would keep an unattended tab signed in for good."""
    with suppress(DecodeError):
        sent = BackMsg.FromString(message.get("bytes") or b"")
        if sent.WhichOneof("type") == "rerun_script":
            return not sent.rerun_script.is_auto_rerun
        return sent.WhichOneof("type") == "backend_operation_request"  # A download
    return False


async def _send_away(send: Send) -> None:
    reload = ForwardMsg()
    reload.auth_redirect.SetInParent()  # To an empty address, which is the tab's own
    with suppress(RuntimeError, OSError):  # The tab has gone already.
        await send({"type": "websocket.send", "bytes": reload.SerializeToString()})
        await send({"type": "websocket.close", "code": 1008})
