"""Words on a page. Streamlit reads Markdown almost everywhere, so users' text passes through `plain`."""

import re
from collections.abc import Iterable

import streamlit as st

PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit finds links, emoji, icons and arrows after it has undone the escapes. An empty span inside one hides it.
INSIDE_A_PATTERN = re.compile(
    r"(?<=:)(?=//|material/|[\w+-]+[:\[])|(?<=www)(?=\.)|(?<=\S)(?=@)|(?<=[-<>~])(?=[->=])", re.IGNORECASE
)
EMPTY_SPAN = ":small[]"


def plain(text: object) -> str:
    """Text that Markdown shows as written: no images, links, formulas or colours. Dollar amounts need it too."""
    pieces = INSIDE_A_PATTERN.split(" ".join(str(text).split()))
    return EMPTY_SPAN.join(PUNCTUATION.sub(r"\\\g<0>", piece) for piece in pieces)


def heading(finding: str, how_to_read: str) -> None:
    """What every page leads with, under its title: the finding in a sentence, then how to read the rest."""
    with st.container(gap="xxsmall"):
        st.markdown(f"**{plain(finding)}**")
        st.caption(plain(how_to_read))


def notes(sentences: Iterable[str]) -> None:
    """Quiet remarks, such as what the file did not allow."""
    if lines := [f":material/info: {plain(sentence)}" for sentence in sentences]:
        st.caption("  \n".join(lines))
