"""The queue as files: tables for scripts, and a workbook for people."""

import pandas as pd

from engine.casework.leads import Queue
from engine.casework.standing import history_table
from engine.casework.worklist import Worklist, readable
from engine.checks import all_checks
from engine.checks.shared.findings import PROVIDER, grade
from engine.checks.shared.runs import runs_table
from engine.core.export import workbook_bytes
from engine.core.words import count, plural

WORKBOOK_LEADS = 50_000
LEADS = "provider_id rank at_risk reasons status name specialty kinds strength owner change".split()  # noqa: SIM905
GONE = {
    "name": "Provider",
    "rank": "Rank then",
    "at_risk": "At risk then",
    "headline": "Why then",
    "specialty": "Specialty",
    "provider_id": "Provider id",
}


def leads_table(worklist: Worklist) -> pd.DataFrame:
    rows = worklist.rows()
    return rows.assign(kinds=[" ".join(checks) for checks in rows.checks])[LEADS]


def findings_table(queue: Queue) -> pd.DataFrame:
    """Every finding, on a provider or a patient, whether or not it makes a lead."""
    return queue.evidence.findings.query(
        """
        select subject, id, "check", strength, round(dollars, 2) as dollars, sentence, set_aside from t
        order by subject desc, id, set_aside, strength desc, "check", key"""
    )


def gone_table(worklist: Worklist) -> pd.DataFrame:
    """The previous version's leads that are leads no more, as people read them."""
    gone = worklist.comparison.gone if worklist.comparison else None
    rows = pd.DataFrame(columns=list(GONE)) if gone is None else gone.frame()
    return rows.assign(name=rows["name"].astype("str").fillna(rows.provider_id))[list(GONE)].rename(columns=GONE)


def workbook(worklist: Worklist) -> bytes:
    dataset, queue = worklist.dataset, worklist.queue
    rows = worklist.rows(WORKBOOK_LEADS)
    findings = queue.evidence.findings.query(
        "from t semi join rows on id = provider_id where subject = ?", [PROVIDER], rows=rows[["provider_id"]]
    )
    about = [
        "A lead is a reason to look, not a finding of wrongdoing. At risk counts each dollar once.",
        f"Dataset: {dataset.name}. Data hash: {dataset.version}. Seed: {queue.settings.seed}.",
        f"This workbook holds {count(len(rows))} of the queue's {plural(len(worklist.listed), 'provider')}.",
        *queue.evidence.notes,
    ]
    extras = {"Decisions": history_table(dataset, queue, set(rows.provider_id)), "Gone": gone_table(worklist)}
    sheets = {
        "Leads": readable(rows),
        "Findings": pd.DataFrame(
            {
                "Provider id": findings.id,
                "Reason": [all_checks()[name].label for name in findings.check],
                "Evidence": findings.strength.map(grade).mask(findings.set_aside, "Set aside"),
                "Dollars (may overlap)": findings.dollars,
                "Finding": findings.sentence,
            }
        ).sort_values(["Provider id", "Reason", "Finding"]),
        **{name: sheet for name, sheet in extras.items() if len(sheet)},
        "Checks": runs_table(queue.runs),
        "About": pd.DataFrame({"About this queue": about}),
    }
    money = dict.fromkeys(["At risk", "Paid in all", "Dollars (may overlap)", "At risk then"], "$#,##0")
    return workbook_bytes(sheets, money)
