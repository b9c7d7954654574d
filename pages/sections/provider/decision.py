"""The form that records a decision on a provider."""

from collections.abc import Callable

import streamlit as st

from engine.casework.decisions import STATUSES, Decision, decide, history
from engine.casework.dossier import Dossier
from engine.core.records import Conflict
from engine.errors import InputError
from pages.widgets import plain

REASONS = ["Explained by the patients", "Explained by the practice", "An error in the data", "Too small to pursue"]


def decision_form(case: Dossier, then_next: Callable[[], None] | None) -> None:
    state, workspace = st.session_state, case.dataset.workspace
    status, reason, owner, note, seen, refusal = (
        f"{field} {case.dataset.id} {case.provider_id}"
        for field in ("status", "reason", "owner", "note", "seen", "refusal")
    )
    last = case.history[-1] if case.history else None
    if status not in state:
        # The revision seen is the one that filled the form. A later rerun must not move it, or the stale
        # fields would silently replace a colleague's decision.
        before = last.decision if last else Decision()
        state.update({status: case.status, reason: before.reason or None, owner: before.owner, seen: len(case.history)})

    def save(move_on: bool) -> None:
        why = state[reason] if state[status] == "dismissed" else ""
        decision = Decision(state[status], why or "", state[owner].strip(), state[note].strip(), case.snapshot)
        try:
            decide(workspace, case.provider_id, decision, after=state[seen])
        except InputError as error:
            state[refusal] = str(error)
            if isinstance(error, Conflict):
                state[seen] = len(history(workspace, case.provider_id))
            return
        state.update({note: "", seen: state[seen] + 1})
        st.toast(plain(f"{case.name}: {decision.status}."), icon=":material/check:")
        if move_on and then_next:
            then_next()

    with st.form(f"decision {case.provider_id}", enter_to_submit=False):
        if last:
            remark = " ".join(filter(None, [last.decision.reason and f"{last.decision.reason}.", last.decision.note]))
            st.markdown(f"**{last.decision.status.capitalize()}** {plain(f'by {last.who}, {last.when}. {remark}')}")
        if case.changed_since_decision:
            st.info(plain(case.changed_since_decision))
        st.pills("Status", STATUSES, format_func=str.capitalize, required=True, key=status, wrap=True, size="small")
        reasons = list(dict.fromkeys(filter(None, [*REASONS, state.get(reason)])))
        st.selectbox(
            "Reason, if dismissed",
            reasons,
            index=None,
            accept_new_options=True,
            placeholder="Choose or type",
            key=reason,
        )
        st.text_input("Owner", key=owner)
        st.text_area("Note", key=note, height=68)
        if refusal in state:
            st.warning(plain(state.pop(refusal)))
        with st.container(horizontal=True):
            st.form_submit_button("Save and next", type="primary", on_click=save, args=[True], disabled=not then_next)
            st.form_submit_button("Save", on_click=save, args=[False])
