"""The headers and layouts that ClaimScope knows. Case, spacing and punctuation never matter.

Each publisher has a module here that sets `LAYOUTS`, and is found without being listed anywhere.
"""

import importlib
import pkgutil

from engine.data.layouts.headers import HEADERS, LINES_OWN, SECOND_CHOICES
from engine.data.layouts.layout import Layout

__all__ = ["HEADERS", "LINES_OWN", "PUBLISHERS", "SECOND_CHOICES", "Layout"]

PUBLISHERS: dict[str, tuple[Layout, ...]] = {
    module.name: importlib.import_module(f"{__name__}.{module.name}").LAYOUTS
    for module in pkgutil.iter_modules(__path__)
    if module.name not in ("headers", "layout")
}
