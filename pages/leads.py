"""Whom do I look at next, and what is new?"""

import streamlit as st

from engine import demo
from engine.casework.comparison import ComparisonSettings, comparison
from engine.casework.worklist import Worklist
from engine.core.words import about_dollars, count, dollars, plural
from engine.explore.names import ONLY_ORDERED, lists_orderers, paid_or_ordered
from engine.explore.search import on_lines
from pages.sections.explore.search import show_hits
from pages.sections.leads.changes import gone_section, what_changed
from pages.sections.leads.checks import checks_section
from pages.sections.leads.exclusions import exclusion_section
from pages.sections.leads.filters import lead_filters
from pages.sections.leads.other_findings import patients_section, recoupment_section
from pages.sections.leads.queue_table import queue_table
from pages.sections.leads.ranking import latest_queue
from pages.sections.leads.rule_tables import rule_table_section
from pages.sections.leads.settings import desk_settings
from pages.sections.tour import behind_the_scenes
from pages.widgets import dataset_with, fitted_so_far, heading, notes, plain, table, when_opened
from pages.widgets.display import SHOWN_ROWS, Columns

OTHERS: Columns = {
    "name": "Provider",
    "provider_id": "Provider id",
    "specialty": "Specialty",
    "place": "Place",
}

dataset = dataset_with("A queue of leads", "provider_id")
ranked = latest_queue(dataset)
to_compare = ComparisonSettings.of(dataset, ranked.settings)
compared = comparison.peek(dataset, to_compare) if to_compare else None
whole = Worklist.open(dataset, ranked, compared)
totals = whole.totals()
live = totals.drop("dismissed").sum()

if len(whole.listed):
    finding = (
        f"{count(live.leads)} of {plural(whole.provider_count, 'provider')} {'is' if live.leads == 1 else 'are'} "
        f"worth a look, with about {about_dollars(live.at_risk)} at risk."
    )
elif len(ranked.small_sums):
    finding = f"No provider is worth a look, but {plural(len(ranked.small_sums), 'small sum')} can be followed up."
else:
    finding = "No provider stands out in what could be checked."
heading(
    finding,
    "Start at the top: leads are ranked by evidence and dollars together, and no dollar counts twice. "
    "A lead is a reason to look, not a verdict.",
)
if lists_orderers(dataset):
    notes([ONLY_ORDERED])

for column, (status, total) in zip(st.columns(len(totals)), totals.iterrows(), strict=True):
    at_risk = plain(f"{dollars(total.at_risk)} at risk")
    column.metric(status.capitalize(), count(total.leads), at_risk, delta_color="off", delta_arrow="off")

with (news := st.container()):
    changes = what_changed(whole)
worklist = whole.filtered(lead_filters(whole, changes))
hits = on_lines(dataset, text) if (text := worklist.filters.search.strip()) else []
show_hits(dataset, hits)
others = worklist.others(SHOWN_ROWS)
if not queue_table(worklist) and not hits:
    st.info("No lead matches." if len(whole.listed) else "The queue is empty. Search to open any provider.")

if not others.empty:
    st.markdown("**Not in the queue**")
    columns: Columns = {**OTHERS, "paid": (paid_or_ordered(dataset).capitalize(), "dollars")}
    table(others, "other-providers", columns, provider="provider_id")

recoupment_section(whole)
patients_section(whole)
gone_section(whole)
checks_section(dataset, ranked)
when_opened("Exclusion lists", "exclusion section", lambda: exclusion_section(dataset))
when_opened("Rule tables", "rule section", lambda: rule_table_section(dataset.workspace))
when_opened("Settings", "desk settings", lambda: desk_settings(dataset))
if demo.has_tour(dataset):
    behind_the_scenes(dataset, ranked)

# Last, so that the queue is on the screen while the previous version is ranked.
if to_compare and not compared:
    with news:
        if fitted_so_far(comparison, dataset, to_compare):
            st.rerun()
