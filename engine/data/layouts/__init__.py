"""The headers and layouts that ClaimScope knows. Case, spacing and punctuation never matter.

To add a layout, add an entry to its publisher's file, or a file to the list below.
"""

from engine.data.layouts import cclf, desynpuf, rif, summaries, synthetic, taf, tuva
from engine.data.layouts.headers import HEADERS, LINES_OWN, SECOND_CHOICES
from engine.data.layouts.layout import Layout

__all__ = ["HEADERS", "LAYOUTS", "LINES_OWN", "SECOND_CHOICES", "Layout"]

# The first whose signature a file has is its layout.
LAYOUTS = tuple(
    layout for publisher in (desynpuf, rif, cclf, taf, tuva, synthetic, summaries) for layout in publisher.LAYOUTS
)
