"""What the pages share."""

from pages.widgets.display import chart, clickable_chart, download, section, table, tabs, when_opened
from pages.widgets.memory import from_address, in_address, recall, remember, with_dataset
from pages.widgets.needs import dataset_with, demo_buttons
from pages.widgets.session import (
    current_dataset,
    current_entry,
    in_use,
    is_public,
    may_edit,
    open_page,
    open_patient,
    open_provider,
    use_dataset,
    workspace,
)
from pages.widgets.text import heading, notes, plain
from pages.widgets.waiting import fitted, fitted_so_far, in_background

__all__ = [
    "chart",
    "clickable_chart",
    "current_dataset",
    "current_entry",
    "dataset_with",
    "demo_buttons",
    "download",
    "fitted",
    "fitted_so_far",
    "from_address",
    "heading",
    "in_address",
    "in_background",
    "in_use",
    "is_public",
    "may_edit",
    "notes",
    "open_page",
    "open_patient",
    "open_provider",
    "plain",
    "recall",
    "remember",
    "section",
    "table",
    "tabs",
    "use_dataset",
    "when_opened",
    "with_dataset",
    "workspace",
]
