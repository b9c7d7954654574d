"""A case's audits, and what was demanded and recovered."""

from datetime import date

import pandas as pd
import streamlit as st

from engine.analyses.samples import units_available
from engine.casework.cases import events
from engine.casework.cases.books import LABELS, Dollars, Holding
from engine.casework.cases.subjects import Subject
from engine.core.words import dollars, plural
from pages.sections.cases.desk import Desk
from pages.sections.cases.forms import Form, behind_button
from pages.sections.cases.starting import day_field
from pages.widgets import notes, open_page, plain, table
from pages.widgets.display import Columns

MEANINGS = {
    "at_risk": "What the findings touch, with each line counted once. It is not an overpayment.",
    "identified": "What the appraised audits support, with no claim counted twice.",
    "demanded": "The latest demand of each subject.",
    "recovered": "Payments and offsets received, less refunds.",
}
LEDGER: Columns = {
    "on": ("Date", "date"),
    "what": "What",
    "amount": ("Amount", "cents"),
    "subject": "Subject",
    "reference": "Reference",
}


def four_figures(amounts: Dollars, cents: bool) -> None:
    for column, (name, label) in zip(st.columns(len(LABELS)), LABELS.items(), strict=True):
        column.metric(label, plain(dollars(getattr(amounts, name), cents)), help=MEANINGS[name])


def money_tab(desk: Desk) -> None:
    subject, dataset = desk.chosen_provider(), desk.dataset
    holdings = [each for each in desk.books.holdings(desk.case) if each.subject == subject]
    for holding in holdings:
        with st.container(border=True, gap="xsmall"):
            _audit(desk, holding)
    if not holdings:
        notes(["No sample has been drawn, so nothing is identified and nothing can be demanded."])
    with st.container(horizontal=True):
        can_draw = subject and dataset and subject.is_provider_in(dataset) and units_available(dataset)
        if subject and can_draw and st.button("Draw a sample of claims", icon=":material/casino:"):
            open_page("draw", provider=subject.id, lines="")
        if subject and desk.books.parts(desk.case, subject):
            _demand(desk, subject)
        _recovery(desk, subject)
    kinds = (events.Demanded, events.Recovered)
    ledger = [
        (each.on, type(each).__name__, each.amount, each.subject.label, getattr(each, "reference", "") or None)
        for each in desk.case.contacts()
        if isinstance(each, kinds)
    ]
    if ledger:
        table(pd.DataFrame(ledger, columns=list(LEDGER)), f"case-{desk.case.number}-dollars", LEDGER)


def _audit(desk: Desk, holding: Holding) -> None:
    audit, holder = holding.audit, holding.holder
    is_held = bool(holder and holder.key == desk.case.key)
    st.markdown(plain(f"{audit.sentence} {audit.story}"))
    for part in desk.books.parts(desk.case, holding.subject):
        if part.audit.key == audit.key and part.shared:
            shared, adds = plural(part.shared, audit.universe.unit), dollars(part.demand, cents=True)
            notes([f"Another audit also covers {shared} of these. Without them, this one adds {adds}."])
    if not is_held:
        notes([f"It counts in case {holder.number}, and not here." if holder else "It is left out of this case."])
    with st.container(horizontal=True):
        if desk.dataset and st.button("See it on Appraise", f"appraise {audit.key}", type="tertiary"):
            open_page("appraise", sample=audit.stages[-1].sample.key, whose="Our sample")
        if is_held or not holder:
            label = "Leave it out of this case" if is_held else "Take it into this case"
            desk.button(label, audit.key, events.AuditHeld(audit.key, not is_held))


def _demand(desk: Desk, subject: Subject) -> None:
    def save(amount: float | None, on: date) -> None:
        desk.record(events.Demanded(subject, round(amount or 0.0, 2), on))

    with behind_button("Record a demand", f"demand {desk.case.key} {subject.key}", "request_quote") as fields:
        st.caption(plain(f"All that this case asks of {subject.label}. It replaces any earlier demand."))
        _amount_and_day(fields, "Amount demanded, $", desk.books.identified(desk.case, subject), "Demanded on")
        fields.submit("Save the demand", save)


def _recovery(desk: Desk, likely: Subject | None) -> None:
    subjects = desk.case.subjects

    def save(amount: float | None, on: date, reference: str, payer: str = next(iter(subjects))) -> None:
        desk.record(events.Recovered(subjects[payer], round(amount or 0.0, 2), on, reference.strip()))

    with behind_button("Record a recovery", f"recovery {desk.case.key}", "payments") as fields:
        if len(subjects) > 1:
            place = list(subjects).index(likely.key) if likely else 0
            st.selectbox("From", subjects, place, lambda key: subjects[key].label, key=fields.key("payer", likely))
        _amount_and_day(fields, "Amount recovered, $", None, "Received on")
        st.text_input("Reference", placeholder="A check's number, or an offset's", key=fields.key("reference"))
        st.caption("A negative amount is a refund, or takes back a mistake.")
        fields.submit("Save the recovery", save)


def _amount_and_day(fields: Form, label: str, amount: float | None, day_label: str) -> None:
    with st.container(horizontal=True):
        st.number_input(label, value=amount, step=0.01, format="%.2f", key=fields.key("amount", amount))
        day_field(day_label, date.today(), fields.key("on"))
