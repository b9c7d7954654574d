"""Column widths and a row height at which a table's sentences can be read whole.

Streamlit cuts text off at a cell's edge, and wraps it only in tall rows. The server cannot know the window's width,
so a table is fitted to a laptop's, and Streamlit shares out whatever more there is. All sizes are in pixels.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

ROOM = 1020  # For a table across a window 1366 wide, inside a section and beside scroll bars
NARROW_ROOM = 790  # The same at 1100, where the sentences must still be in view
SPACE, LETTER, CAPITAL = 2.7, 6.9, 7.9  # In the tables' font
OTHER_WIDTHS = {" ": SPACE} | dict.fromkeys("fijlrtI.,:;()'-/", 4.0) | dict.fromkeys("mwMW%", 10.5)
PADDING, LINE_HEIGHT, ROW_PADDING = 21, 19, 7
LINES = (1, 3, 4, 5, 6)  # Streamlit does not wrap in a row of two.
NARROWEST = 85  # Text is not wrapped any narrower.
WORTH_A_LINE = 20  # Rows do not grow by a line to save less width than this.
TEXTS_TRIED = 10  # A column's longest texts decide its width.
MOST_LETTERS = 500  # A double click on a cell shows the rest.


@dataclass(frozen=True)
class Content:
    header: str
    texts: Sequence[str]
    wraps: bool = False
    is_sentence: bool = False

    def width(self, lines: int) -> int:
        """The least at which no text takes more than `lines`."""
        needed = [_wrapped_width(words, lines if self.wraps else 1) for words in self._word_widths]
        return min(round(max([_width(self.header), *needed])) + PADDING, NARROW_ROOM)

    @cached_property
    def _word_widths(self) -> list[list[float]]:
        longest = sorted(dict.fromkeys(self.texts), key=len)[-TEXTS_TRIED:]
        return [list(map(_width, text[:MOST_LETTERS].split(" "))) for text in longest]


class Fit(NamedTuple):
    widths: dict[str, int]
    row_height: int | None  # None where one line is enough


def fit(columns: Mapping[str, Content], share: float = 1.0) -> Fit:
    """The lowest rows in which the columns, in order, fit this `share` of the page's width, or come near to it."""
    through_sentences = max((place for place, each in enumerate(columns.values(), 1) if each.is_sentence), default=0)
    options = {lines: [each.width(lines) for each in columns.values()] for lines in LINES}

    def room_left(lines: int) -> float:
        widths = options[lines]
        return min(share * ROOM - sum(widths), share * NARROW_ROOM - sum(widths[:through_sentences]))

    lines = min(options, key=lambda lines: max(-room_left(lines), 0) + WORTH_A_LINE * lines)
    widths = dict(zip(columns, options[lines], strict=True))
    sentences = [name for name, each in columns.items() if each.is_sentence]
    for name in sentences:
        widths[name] += int(max(room_left(lines), 0) / len(sentences))
    row_height = lines * LINE_HEIGHT + ROW_PADDING if lines > 1 else None
    return Fit(widths, row_height)


def _wrapped_width(words: Sequence[float], lines: int) -> float:
    whole = sum(words) + SPACE * (len(words) - 1)
    width = max(whole / lines, min(whole, NARROWEST), *words)
    while width < whole and _lines_taken(words, width) > lines:
        width += LETTER
    return width


def _lines_taken(words: Sequence[float], width: float) -> int:
    lines, used = 1, -SPACE
    for word in words:
        used += SPACE + word
        if used > width:
            lines, used = lines + 1, word
    return lines


def _width(text: str) -> float:
    return sum(OTHER_WIDTHS.get(each, CAPITAL if each.isupper() else LETTER) for each in text)
