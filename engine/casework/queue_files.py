"""The queue as files: tables for scripts, and a workbook for people."""

import pandas as pd

from engine.casework.check_list import check_list, office_notes
from engine.casework.leads import Queue
from engine.casework.queue_words import HEADERS, labels, readable
from engine.casework.standing import history_table
from engine.casework.worklist import Worklist
from engine.checks import all_checks
from engine.checks.shared.findings import PATIENT, PROVIDER, grade
from engine.core.export import workbook_bytes
from engine.core.words import count, plural
from engine.explore.names import paid_or_ordered

WORKBOOK_LEADS = 50_000
LEADS = "provider_id rank at_risk reasons status name specialty kinds strength owner change".split()  # noqa: SIM905
RECOUPMENT = {
    "name": "Provider",
    "at_risk": "Amount",
    "marked_lines": "Lines",
    "reasons": "Why",
    "kinds": "Reason",
    "provider_id": "Provider id",
}
# Each line once, under the provider whose sum holds it: the one who was paid, if it is held against them.
RECOUPMENT_LINES = f"""
with held as (
    select line_id, first(id order by id is distinct from provider_id, id) as held_against,
        round(arg_max(dollars, abs(dollars)), 2) as in_question,
        string_agg(distinct detail, '; ' order by detail) as why
    from marks where subject = '{PROVIDER}'
        and line_id in (select line_id from marks semi join small_sums on id = small_sums.provider_id)
    group by line_id
)
select held_against, provider_id as paid_to, claim_id, line_number, service_date, code, paid, in_question, why,
    source_file, source_row
from t join held using (line_id) semi join small_sums on held_against = small_sums.provider_id
order by held_against, service_date, line_id"""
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


def all_findings(queue: Queue) -> pd.DataFrame:
    """Every finding, on a provider or a patient, whether or not it makes a lead."""
    return queue.evidence.findings.query(
        """
        select subject, id, "check", strength, round(dollars, 2) as dollars, sentence, set_aside from t
        order by subject desc, id, set_aside, strength desc, "check", key"""
    )


def recoupment_table(worklist: Worklist) -> pd.DataFrame:
    """The sums under the floor. One with no `marked_lines` is an estimate."""
    rows = worklist.small_sums()
    columns = ["provider_id", "at_risk", "marked_lines", "reasons", "name", "kinds"]
    return rows.assign(kinds=[" ".join(checks) for checks in rows.checks])[columns]


def readable_recoupment(worklist: Worklist) -> pd.DataFrame:
    rows = worklist.small_sums()
    worded = rows.assign(name=rows["name"].astype("str").fillna(rows.provider_id), kinds=list(map(labels, rows.checks)))
    return worded[list(RECOUPMENT)].rename(columns=RECOUPMENT)


def recoupment_lines(worklist: Worklist) -> pd.DataFrame:
    """The claim lines behind the sums under the floor."""
    small_sums = worklist.small_sums()[["provider_id"]].astype("str")
    return worklist.dataset.lines.query(RECOUPMENT_LINES, marks=worklist.queue.evidence.marks, small_sums=small_sums)


def patients_table(queue: Queue) -> pd.DataFrame:
    """The findings on patients, strongest first, as people read them."""
    findings = queue.evidence.findings.query(
        'from t where subject = ? order by strength desc, dollars desc, id, "check", key', [PATIENT]
    )
    return _readable_findings(findings, "Patient")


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
        *office_notes(queue.settings),
        *queue.evidence.notes,
    ]
    extras = {
        "Recoupment": readable_recoupment(worklist).head(WORKBOOK_LEADS),
        "Patients": patients_table(queue).head(WORKBOOK_LEADS),
        "Decisions": history_table(dataset, queue, set(rows.provider_id)),
        "Gone": gone_table(worklist),
    }
    in_all = f"{paid_or_ordered(dataset).capitalize()} in all"
    sheets = {
        "Leads": readable(rows).rename(columns={HEADERS["paid"]: in_all}),
        "Findings": _readable_findings(findings, "Provider id").sort_values(["Provider id", "Reason", "Finding"]),
        **{name: sheet for name, sheet in extras.items() if len(sheet)},
        "Checks": check_list(dataset, queue),
        "About": pd.DataFrame({"About this queue": about}),
    }
    money = dict.fromkeys(["At risk", "Amount", in_all, "Dollars (may overlap)", "At risk then"], "$#,##0")
    return workbook_bytes(sheets, money)


def _readable_findings(findings: pd.DataFrame, id_header: str) -> pd.DataFrame:
    return pd.DataFrame(
        {
            id_header: findings.id,
            "Reason": [all_checks()[name].label for name in findings.check],
            "Evidence": findings.strength.map(grade).mask(findings.set_aside, "Set aside"),
            "Dollars (may overlap)": findings.dollars,
            "Finding": findings.sentence,
        }
    )
