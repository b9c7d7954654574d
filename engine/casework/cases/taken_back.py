"""Payments that later files have reversed, replaced or reduced. A case's figures stay as they stood, and say so."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from engine.analyses.samples import Request, frame_today
from engine.casework.cases.evidence import Frozen, version_in_words
from engine.casework.demands import Audit
from engine.core.words import dollars
from engine.data import Dataset
from engine.data.identity import is_audited
from engine.data.versions import version_of
from engine.errors import InputError
from engine.sampling.projection import HALF_A_CENT

FINDINGS = "what was paid on the findings' lines"
# By service, and not by line: a part that is taken back arrives as a negative line of its own.
SERVICE = "[coalesce(claim_id::text, beneficiary_id::text, provider_id::text), service_date::date::text, code::text]"
THEN_AND_NOW = f"""
with stood as (select {SERVICE} as service, sum(paid) as paid from held group by service),
    near as (
        select * from t where claim_id in (select claim_id::text from held)
            or claim_id is null and (beneficiary_id in (select beneficiary_id::text from held)
                or provider_id in (select provider_id::text from held))
    ),
    today as (select {SERVICE} as service, sum(paid) as paid from near group by service)
select stood.paid as paid_then, today.paid as paid_now from stood left join today using (service)"""


@dataclass(frozen=True)
class TakenBack:
    amount: float = 0.0

    def __bool__(self) -> bool:
        return self.amount >= HALF_A_CENT

    def of(self, what: str) -> str:
        return f"Later files have reversed, replaced or reduced {dollars(self.amount, cents=True)} of {what}."


def from_findings(dataset: Dataset | None, findings: Iterable[Frozen]) -> TakenBack:
    """Of all that was paid on their lines, each counted once."""
    if dataset is None:
        return TakenBack()
    today = version_in_words(dataset)
    older = [each.lines for each in findings if each.finding.version != today and len(each.lines)]
    if not older:
        return TakenBack()
    paid = dataset.lines.query(THEN_AND_NOW, held=pd.concat(older).drop_duplicates("key", keep="last"))
    return _fall(paid["paid_then"], paid["paid_now"])


def from_audit(dataset: Dataset | None, audit: Audit) -> TakenBack:
    """Of what its universe was paid at the draw. Nothing is known once another column is audited."""
    stage = audit.leading
    if not (dataset and is_audited(dataset, audit.column)) or stage.sample.version == version_of(dataset.kept):
        return TakenBack()
    if audit.frame is None:
        return TakenBack()
    try:
        today = frame_today(dataset, Request(stage.manifest.recipe, stage.manifest.sizing)).units.frame()
    except InputError:  # None of its claims is left.
        today = audit.frame[:0]
    return _fall(audit.frame["paid"], audit.frame["id"].map(today.set_index("id")["paid"]))


def _fall(then: pd.Series, now: pd.Series) -> TakenBack:
    fall = then.astype(float) - now.astype(float).fillna(0)
    return TakenBack(round(float(fall.clip(lower=0).sum()), 2))
