"""Going to a view. Its address holds a token, and none of its values."""

from typing import NoReturn

from engine.data import Dataset
from engine.explore.selection import Selection
from engine.explore.view import View
from pages.widgets import open_page
from pages.widgets.memory import put_in_address
from pages.widgets.session import token

VIEW = "view"  # Its name in the address


def show(view: View) -> None:
    """From a callback on Explore itself."""
    put_in_address(VIEW, [] if view == View(Selection()) else [token(view)])


def open_explore(dataset: Dataset, wanted: View | Selection) -> NoReturn:
    open_page("explore", view=token(wanted if isinstance(wanted, View) else View.of(dataset, wanted)))
