"""What a dataset holds, where its rows and dollars went, and what it allows."""

import pandas as pd
import streamlit as st

from engine.analyses.coclusters import nouns_of
from engine.analyses.outliers import can_score
from engine.coclustering.settings import Settings
from engine.core.export import csv_bytes
from engine.core.words import count, dollars, listing, plural
from engine.data import ROLES, Dataset, views
from pages.widgets import download, heading, notes, table

LINKED = ("provider_id", "beneficiary_id")
# Page, its name, and the roles that it needs.
ANALYSES = (
    ("leads", "Leads", ("provider_id",)),
    ("patient", "Patient", LINKED),
    ("explore", "Explore", ("provider_id",)),
    ("rings", "Rings", LINKED),
    ("coclusters", "Co-clusters", LINKED),
    ("memberships", "Memberships", LINKED),
    ("outliers", "Outliers", ()),
    ("strata", "Strata", ()),
    ("draw", "Draw", ()),
)
CLUSTERING = ("coclusters", "memberships")  # These also take providers and their codes.


def finding(dataset: Dataset) -> None:
    account = dataset.account
    unused = account.rows_read - account.rows_used
    held = [plural(account.rows_read, "row") + (f" ({count(unused)} set aside)" if unused else "")]
    held += [plural(account.providers, "provider")] if account.providers else []
    held += [f"{dollars(account.paid)} paid"] if account.paid is not None else []
    layouts = dict.fromkeys(file.roles.layout for file in dataset.files if file.roles.layout)
    read_as = f"Read as {listing(layouts)}. " if layouts else ""
    # An unnamed dataset goes by its first file, which would seem to hold it all.
    source = f"the {len(dataset.files)} files of {dataset.name}" if len(dataset.files) > 1 else dataset.name
    heading(
        f"Read {listing(held)} from {source}.",
        f"{read_as}Check these totals against your source before you go on.",
    )


def next_steps(dataset: Dataset) -> None:
    lacking: dict[str, list[str]] = {}
    with st.container(horizontal=True):
        for page, name, roles in ANALYSES:
            missing = [ROLES[role].label.lower() for role in roles if not dataset.has(role)]
            if page in CLUSTERING and nouns_of(dataset, Settings()):
                missing = []
            icon = ":material/block:" if missing else ":material/check_circle:"
            st.page_link(f"pages/{page}.py", label=name, icon=icon, disabled=bool(missing))
            if missing:
                lacking.setdefault(" or the ".join(missing), []).append(name)
    notes(f"For {listing(names)}, no column gives the {missing}." for missing, names in lacking.items())
    if not can_score(dataset):
        notes(["Outliers can model any number here. To compare providers, it needs to know who was paid what."])


def account(dataset: Dataset) -> None:
    st.subheader("Rows and dollars", anchor=False)
    account = dataset.account
    aside = sum(lines for _, lines, _ in account.set_aside)
    unit = "line" if account.lines + aside > account.rows_read else "row"
    steps = [("Read from the files", account.lines + aside, account.paid_read)]
    steps += [(f"Set aside: {reason}", lines, paid) for reason, lines, paid in account.set_aside]
    steps += [("Used", account.lines, account.paid)]
    columns: dict = {"step": (f"Where the {unit}s went", "long"), "rows": (f"{unit.title()}s", "count")}
    if account.paid_read is not None:
        columns["paid"] = ("Paid", "cents")
    table(pd.DataFrame(steps, columns=["step", "rows", "paid"]), "reconciliation", columns, height="content")
    if aside:
        label = f"Download the {plural(aside, unit)} set aside, with reasons"
        download(label, "set-aside.csv", lambda: csv_bytes(views.set_aside(dataset).frame()))
    if unit == "line":
        notes([f"Each of the {plural(account.rows_read, 'row')} holds a claim's lines side by side."])
    notes(dataset.notes)
