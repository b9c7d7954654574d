"""Findings frozen for a case, each with a copy of its lines, so that no later version or refit can change them."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pandas as pd

from engine.casework.audits import citation
from engine.casework.cases.case import Case
from engine.casework.cases.events import HeldFinding
from engine.casework.cases.subjects import Subject
from engine.casework.leads import Queue
from engine.checks.shared.findings import PROVIDER, Finding, grade
from engine.core.records import Records
from engine.core.stored import Damaged, table_from_text, table_to_text
from engine.core.table import Table
from engine.core.words import count
from engine.data import Dataset
from engine.errors import InputError
from engine.explore.selection import Selection

CASE_LINES = "case lines"
MOST_ATTACHED = 100_000
OWN_FINDING = "Investigator's finding"

# A line's `key` comes from what it says, since its id holds in one version only. It leaves out the amount, which an
# adjustment may change, and the provider, who changes with the column that is audited. Twins are numbered.
KEPT = """
with anchored as not materialized (
    select *, coalesce(original_claim_id, claim_id, beneficiary_id, provider_id, '') as anchor from t
), near as (
    select *, [anchor, line_number::text, beneficiary_id, service_date::text, service_month::text, year::text,
        code, modifier, place_of_service, payer]::text as content
    from anchored where anchor in (select anchor from anchored semi join chosen using (line_id))
), keyed as (
    select *, left(md5(content || row_number() over (partition by content order by paid desc, line_id)), 16) as key
    from near
)
select key, provider_id, beneficiary_id, claim_id, service_date, year, code, paid,
    coalesce(chosen.dollars, paid, 0) as dollars, chosen.detail::text as detail, source_file, source_row
from keyed join chosen using (line_id) order by service_date, key"""
MARKED = """
select line_id, coalesce(arg_max(dollars, abs(dollars)), 0) as dollars,
    string_agg(distinct detail, '; ' order by detail) as detail
from t where subject = ? and id = ? and "check" = ? and key = ? group by line_id"""
LINE_COLUMNS = ["key", "provider_id", "beneficiary_id", "claim_id", "service_date", "year", "code", "paid", "dollars"]


class Frozen(NamedTuple):
    """A finding with the copy of its lines."""

    finding: HeldFinding
    lines: pd.DataFrame

    def kept_in(self, records: Records) -> HeldFinding:
        if self.finding.lines:
            records.add_once(CASE_LINES, self.finding.lines, {"parquet": table_to_text(self.lines)})
        return self.finding


def findings_today(dataset: Dataset, queue: Queue, subjects: Iterable[Subject]) -> Iterator[tuple[Subject, Finding]]:
    """What the checks say of these subjects, but for what a known practice explains."""
    for subject in subjects:
        if subject.is_provider_in(dataset):
            yield from ((subject, finding) for finding in queue.evidence.of(subject.id) if not finding.set_aside)


def key_of(subject: Subject, finding: Finding) -> str:
    return f"{subject.key} {finding.check} {finding.key}"


def frozen(dataset: Dataset, queue: Queue, subject: Subject, finding: Finding) -> Frozen:
    marks, check = queue.evidence.marks, queue.settings.of(finding.check)
    lines = _copied(dataset, Table(marks.arrow(MARKED, [PROVIDER, subject.id, finding.check, finding.key])))
    by_its_check = 'from t where subject = ? and id = ? and "check" = ? limit 1'
    held = HeldFinding(
        key_of(subject, finding),
        check.label,
        finding.sentence,
        finding.dollars or 0.0,
        version_in_words(dataset),
        subject,
        grade(finding.strength),
        check.innocent,
        _digest(lines),
        len(lines),
        is_estimate=marks.query(by_its_check, [PROVIDER, subject.id, finding.check]).empty,
    )
    return Frozen(held, lines)


def own_finding(dataset: Dataset, sentence: str, selection: Selection | None = None) -> Frozen:
    """What an investigator saw. All that was paid on the lines that are attached is in question."""
    if not (sentence := sentence.strip()):
        raise InputError("Say what you found, in a sentence or two.")
    lines = pd.DataFrame(columns=LINE_COLUMNS)
    if selection:
        if (size := selection.totals(dataset).lines) > MOST_ATTACHED:
            raise InputError(f"A finding holds up to {count(MOST_ATTACHED)} lines, and these are {count(size)}.")
        if not size:
            raise InputError("No line is chosen.")
        whole = "select line_id, null::double as dollars, null::text as detail from chosen"
        lines = _copied(dataset, Table(selection.arrow(dataset, whole)))
    digest, amount = _digest(lines), round(float(lines["dollars"].sum()), 2)
    key = hashlib.sha256(f"{sentence} {digest}".encode()).hexdigest()[:16]
    held = HeldFinding(
        key, OWN_FINDING, sentence, amount, version_in_words(dataset), lines=digest, line_count=len(lines)
    )
    return Frozen(held, lines)


def lines_of(records: Records, finding: HeldFinding) -> pd.DataFrame:
    """`LINE_COLUMNS`, and where there are rows also `detail, source_file, source_row`."""
    if not finding.lines:
        return pd.DataFrame(columns=LINE_COLUMNS)
    if not (record := records.get(CASE_LINES, finding.lines)):
        raise Damaged("The lines of one of this case's findings are missing. Restore a backup.")
    return table_from_text(record.body["parquet"], "The copy of a finding's lines")


def held_by(case: Case) -> list[Frozen]:
    return [Frozen(finding, lines_of(case.records, finding)) for finding in case.findings.values()]


def version_in_words(dataset: Dataset) -> str:
    return citation(dataset.entry, dataset.kept)["drawn_from"]


def _copied(dataset: Dataset, chosen: Table) -> pd.DataFrame:
    return dataset.lines.query(KEPT, chosen=chosen) if len(chosen) else pd.DataFrame(columns=LINE_COLUMNS)


def _digest(lines: pd.DataFrame) -> str:
    return hashlib.sha256(lines.to_csv(index=False).encode()).hexdigest()[:24] if len(lines) else ""
