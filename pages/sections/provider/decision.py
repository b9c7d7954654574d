"""The form that records a decision on a provider.

It is no `st.form`, which would keep what is typed from the server until Save, and so lose it on Next. Saving uses no
callback, and nothing is sent to the fields unless they are to change: after a restart the browser's values must stand.
"""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from engine.casework.decisions import STATUSES, Decision, Revision, decide, when
from engine.casework.dossier import Dossier
from engine.casework.drafts import Draft, Seen
from engine.core.stored import parse, to_json
from engine.errors import InputError
from pages.widgets import may_edit, plain, recall, remember

REASONS = ["Explained by the patients", "Explained by the practice", "An error in the data", "Too small to pursue"]


def decision_form(dossier: Dossier, then_next: Callable[[], None] | None) -> None:
    standing, fields = dossier.standing, Fields(dossier)
    with st.container(border=True, key="decision"):
        with st.container():
            if standing.latest:
                _last_decision(standing.latest)
            if standing.caution:
                st.info(plain(standing.caution))
        if not may_edit():
            st.caption("Only an auditor can record a decision.")
            return
        draft = fields.draw()
        remarks = st.container()
        with st.container(horizontal=True):
            save_and_next = st.button("Save and next", key=fields.key("next"), type="primary", disabled=not then_next)
            save = st.button("Save", key=fields.key("save")) or save_and_next
            if st.button("Undo", key=fields.key("undo"), type="tertiary", help="Drops what is typed and not saved."):
                fields.fill(None)
                st.rerun()

    is_done = draft.is_saved(standing)
    if not is_done and draft.seen != Seen.of(standing):
        fields.fill(draft.merged(standing), _overtaken(dossier, draft) if save or not draft.is_blank else "")
        st.rerun()
    if not is_done and save:
        try:
            _save(dossier, draft)
            is_done = True
        except InputError as refusal:
            remarks.warning(plain(refusal))
    if is_done:
        fields.fill(None)
        if save_and_next and then_next:
            then_next()
        st.rerun()
    if warning := st.session_state.get(fields.key("warning")):
        remarks.warning(plain(warning))


def has_unsaved(dossier: Dossier) -> bool:
    return Fields(dossier).kept() is not None


@dataclass(frozen=True)
class Fields:
    """One provider's fields. What is typed in them is kept with the dataset until it is saved."""

    dossier: Dossier

    def key(self, field: str) -> str:
        return f"decision {field} {self.dossier.dataset.id} {self.dossier.provider_id}"

    def kept(self) -> Draft | None:
        return recall(self.key("draft"), Draft)

    def fill(self, draft: Draft | None, warning: str = "") -> None:
        """On the next run, show this draft, or else the provider as it then stands."""
        remember(self.key("draft"), None if draft is None or draft.is_blank else draft)
        st.session_state.update({self.key("refill"): True, self.key("warning"): warning})

    def draw(self) -> Draft:
        draft = self.kept() or Draft.blank(self.dossier.standing)
        values = {
            "seen": to_json(draft.seen).decode().replace("\n", ""),
            "status": draft.typed.status,
            "reason": draft.typed.reason or None,
            "owner": draft.typed.owner,
            "note": draft.typed.note,
        }
        reasons = list(dict.fromkeys(filter(None, [*REASONS, draft.typed.reason])))
        defaults: dict = values
        if st.session_state.pop(self.key("refill"), False):
            st.session_state.update({self.key(field): value for field, value in values.items()})
            # Streamlit objects to a field that has both a value sent to it and a default.
            defaults = {"seen": "", "status": None, "reason": None, "owner": "", "note": ""}

        def kept_as_typed(field: str) -> dict:
            return {"key": self.key(field), "on_change": self._keep}

        # Hidden. The browser holds it with the other fields, so that it outlasts a restart as they do.
        st.html("<style>[class*=st-key-decision-seen] {display: none}</style>")
        st.text_input("What was on the screen", defaults["seen"], key=self.key("seen"))
        st.pills(
            "Status",
            STATUSES,
            default=defaults["status"],
            format_func=str.capitalize,
            required=True,
            wrap=True,
            size="small",
            **kept_as_typed("status"),
        )
        st.selectbox(
            "Reason",
            reasons,
            reasons.index(defaults["reason"]) if defaults["reason"] else None,
            accept_new_options=True,
            placeholder="Choose or type; needed to dismiss",
            **kept_as_typed("reason"),
        )
        st.text_input("Owner", defaults["owner"], **kept_as_typed("owner"))
        st.text_area("Note", defaults["note"], height=68, **kept_as_typed("note"))
        return self._keep()

    def _keep(self) -> Draft:
        seen, status, reason, owner, note = (
            st.session_state[self.key(field)] for field in ("seen", "status", "reason", "owner", "note")
        )
        draft = Draft(parse(seen, Seen, "This form"), Decision(status, reason or "", owner, note))
        if (unsaved := None if draft.is_blank else draft) != self.kept():
            remember(self.key("draft"), unsaved)
        return draft


def _last_decision(last: Revision) -> None:
    decision = last.decision
    remark = " ".join(filter(None, [decision.reason and f"{decision.reason.removesuffix('.')}.", decision.note]))
    st.markdown(f"**{decision.status.capitalize()}** {plain(f'by {last.record.actor}, {when(last.record)}. {remark}')}")


def _save(dossier: Dossier, draft: Draft) -> None:
    standing = dossier.standing
    if draft.is_blank and (standing.is_reopened or not standing.latest):
        raise InputError("There is nothing to save yet. Choose a status, or give an owner or a note.")
    decision = draft.decision(standing)
    decide(dossier.dataset, dossier.queue, dossier.provider_id, decision, after=draft.seen.decisions)
    st.toast(plain(f"{dossier.name}: {decision.status}."), icon=":material/check:")


def _overtaken(dossier: Dossier, draft: Draft) -> str:
    standing = dossier.standing
    if draft.seen.decisions >= len(standing.history):
        return "The findings changed while you had this open. Yours is not saved yet: read them, then save."
    theirs = standing.history[-1]
    owner = f"the owner {theirs.decision.owner}" if theirs.decision.owner else "no owner"
    return (
        f"{theirs.record.actor} changed this while you had it open, to {theirs.decision.status} with {owner}. "
        "Yours is not saved yet: check the fields, then save."
    )
