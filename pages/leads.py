"""Whom do I look at next, and what is new?"""

import streamlit as st

from engine import demo
from engine.casework.comparison import ComparisonSettings, comparison
from engine.casework.leads import QueueSettings, queue
from engine.casework.queue_files import workbook
from engine.casework.queue_words import readable
from engine.casework.worklist import Worklist
from engine.core.words import about_dollars, count, dollars, plural
from engine.data import views
from pages.sections.leads.changes import gone_section, what_changed
from pages.sections.leads.checks import checks_section
from pages.sections.leads.exclusions import exclusion_section
from pages.sections.leads.filters import lead_filters
from pages.sections.leads.other_findings import patients_section, recoupment_section
from pages.sections.leads.settings import desk_settings
from pages.sections.leads.tour import tour
from pages.widgets import dataset_with, download, fitted, fitted_so_far, heading, notes, plain, table, when_opened
from pages.widgets.display import SHOWN_ROWS, Columns

ROW_HEIGHT = 64  # Tall enough that the reasons wrap.
QUEUE: Columns = {
    "Rank": ("Rank", "count"),
    "Provider": "Provider",
    "Evidence": "Evidence",
    "At risk": ("At risk", "dollars"),
    "Status": "Status",
    "Change": "Change",
    "Why": ("Why", "long"),
    **{header: header for header in ("Specialty", "Place", "Reason", "Owner", "Provider id")},
}
OTHERS: Columns = {
    "name": "Provider",
    "provider_id": "Provider id",
    "specialty": "Specialty",
    "place": "Place",
    "paid": ("Paid", "dollars"),
}

dataset = dataset_with("A queue of leads", "provider_id")
ranked = fitted(queue, dataset, QueueSettings.current(dataset))
to_compare = ComparisonSettings.of(dataset, ranked.settings)
compared = comparison.peek(dataset, to_compare) if to_compare else None
whole = Worklist.open(dataset, ranked, compared)
totals = whole.totals()
live = totals.drop("dismissed").sum()

heading(
    f"{count(live.leads)} of {plural(len(views.providers(dataset)), 'provider')} {'is' if live.leads == 1 else 'are'} "
    f"worth a look, with about {about_dollars(live.at_risk)} at risk."
    if len(whole.listed)
    else f"No provider is worth a look, but {plural(len(ranked.small_sums), 'small sum')} can be followed up."
    if len(ranked.small_sums)
    else "No provider stands out in what could be checked.",
    "Start at the top: leads are ranked by evidence and dollars together, and no dollar counts twice. "
    "A lead is a reason to look, not a verdict.",
)
if demo.has_tour(dataset):
    when_opened("New here? Take the five-minute tour", "tour", lambda: tour(dataset, ranked), ":material/tour:")

for column, (status, total) in zip(st.columns(len(totals)), totals.iterrows(), strict=True):
    at_risk = plain(f"{dollars(total.at_risk)} at risk")
    column.metric(status.capitalize(), count(total.leads), at_risk, delta_color="off", delta_arrow="off")

with (news := st.container()):
    changes = what_changed(whole)
worklist = whole.filtered(lead_filters(whole, changes))
rows = worklist.entries(SHOWN_ROWS)
if rows.empty:
    st.info("No lead matches." if len(whole.listed) else "The queue is empty. Search to open any provider.")
else:
    table(
        readable(rows),
        "leads",
        QUEUE,
        provider="Provider id",
        everything=lambda: readable(worklist.afresh().rows()),
        height=min(len(rows), 8) * ROW_HEIGHT + 36,
        row_height=ROW_HEIGHT,
    )
    if len(rows) == SHOWN_ROWS:
        leads = count(worklist.totals().leads.sum())
        notes([f"The first {SHOWN_ROWS} rows are shown. Downloads hold all {leads} leads."])
    download("Download the workbook", "leads.xlsx", lambda: workbook(worklist.afresh()))

if not (others := worklist.others(SHOWN_ROWS)).empty:
    st.markdown("**Not in the queue**")
    table(others, "other-providers", OTHERS, provider="provider_id")

recoupment_section(whole)
patients_section(whole)
gone_section(whole)
checks_section(dataset, ranked)
when_opened("Exclusion lists", "exclusion section", lambda: exclusion_section(dataset))
when_opened("Settings", "desk settings", lambda: desk_settings(dataset))

# Last, so that the queue is on the screen while the previous version is ranked.
if to_compare and not compared:
    with news:
        if fitted_so_far(comparison, dataset, to_compare):
            st.rerun()
