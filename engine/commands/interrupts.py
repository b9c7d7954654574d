"""Ctrl-C stops a command at once, and is never taken for a fault."""

import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from engine.errors import Cancelled, explain

STATUS = 130  # As a shell reports Ctrl-C
GRACE_SECONDS = 3


@contextmanager
def interruptible() -> Iterator[None]:
    """Whatever goes wrong after Ctrl-C is `Cancelled`: DuckDB and numba turn it into errors of their own."""
    pressed, finished = Event(), Event()

    def interrupt(*_: object) -> None:
        pressed.set()
        raise KeyboardInterrupt

    heard, told = socket.socketpair()
    told.setblocking(False)
    Thread(target=_stop_if_stuck, args=[heard, finished], daemon=True).start()
    handler, wakeup = signal.signal(signal.SIGINT, interrupt), signal.set_wakeup_fd(told.fileno())
    try:
        yield
    except BaseException as error:
        if pressed.is_set() and getattr(error, "code", None) != 0:  # Ctrl-C is a server's ordinary end.
            raise Cancelled from None
        raise
    finally:
        finished.set()
        signal.signal(signal.SIGINT, handler)
        signal.set_wakeup_fd(wakeup)
        told.close()


def _stop_if_stuck(heard: socket.socket, finished: Event) -> None:
    """A query or a compiled loop may not return for minutes. Every write is atomic, so leaving it is safe."""
    with heard:
        while signals := heard.recv(16):
            if signal.SIGINT in signals and not finished.wait(GRACE_SECONDS):
                print(explain(Cancelled()), file=sys.stderr, flush=True)
                os._exit(STATUS)
