"""A log of our own faults that a developer can use and that holds no data."""

import logging
import os
import traceback

from engine.errors import Cancelled, InputError


def log_fault(error: BaseException) -> None:
    """Log where an unforeseen error arose. Its message may quote a claim, so only CLAIMSCOPE_DEBUG shows it."""
    if isinstance(error, InputError | Cancelled):
        return
    if os.environ.get("CLAIMSCOPE_DEBUG"):
        text = "".join(traceback.format_exception(error))
    else:
        places = traceback.extract_tb(error.__traceback__)[-3:]
        text = f"{type(error).__name__} in " + " > ".join(f"{place.name}:{place.lineno}" for place in places)
    logging.getLogger("claimscope").error(text)
