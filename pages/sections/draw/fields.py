"""The Draw page's boxes. Each is remembered under its label, within the `scope` of what is drawn from."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import streamlit as st

from pages.widgets import with_dataset
from pages.widgets.memory import Bounds

DAYS = date(1990, 1, 1), date(2100, 1, 1)


def option(label: str, scope: str, default: Any, options: Sequence[Any], **looks: Any) -> Any:
    remembered = with_dataset(f"{scope} {label}", default, among=options)
    return st.selectbox(label, options, None if default is None else 0, **looks, **remembered)


def number(label: str, scope: str, default: float, bounds: Bounds, **looks: Any) -> Any:
    least, most = bounds
    return st.number_input(label, least, most, **looks, **with_dataset(f"{scope} {label}", default, between=bounds))


def text(label: str, scope: str, default: str, **looks: Any) -> str:
    return st.text_input(label, **looks, **with_dataset(f"{scope} {label}", default))


def day(label: str, scope: str) -> date | None:
    return st.date_input(label, None, *DAYS, **with_dataset(f"{scope} {label}", None, between=DAYS))
