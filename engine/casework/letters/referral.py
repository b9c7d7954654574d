"""What a referral says. It goes to another agency, and names no patient."""

from collections.abc import Callable, Sequence

import pandas as pd

from engine.casework.cases import events, taken_back
from engine.casework.cases.evidence import Frozen
from engine.casework.cases.exposure import Exposure
from engine.casework.cases.subjects import in_short, mask_for, paid_by_year, paid_since
from engine.casework.letters.matter import Matter
from engine.casework.letters.word import Block, Values
from engine.casework.letters.writing import ToComplete
from engine.core.words import day, dollars, listing, plural
from engine.explore.names import lists_orderers

Typed = Callable[[str], str]  # Takes patients' ids out of what a person typed


def referral_values(matter: Matter) -> Values:
    case, findings, exposure = matter.case, matter.findings(), Exposure()
    exposure.add(findings)
    typed = mask_for(matter.dataset, matter.subjects, [each.lines for each in findings]).text
    return {
        "subject_names": in_short(matter.subjects),
        "subjects": [_subjects(matter)],
        "source": typed(case.source) if case else "Analysis of claims",
        "opened": day(case.opened) if case else ToComplete("the date"),
        "allegation": typed(case.allegation) if case else ToComplete("the allegation"),
        "findings": _findings(findings, typed),
        "at_risk": dollars(exposure.total, cents=True),
        "identified": dollars(matter.identified, cents=True),
        "demanded": dollars(case.demanded if case else 0, cents=True),
        "recovered": dollars(case.recovered() if case else 0, cents=True),
        "exposure": [*_exposure(matter, exposure), *_taken_back(matter, findings)],
        "audits": _audits(matter),
        "contacts": _contacts(matter, typed),
    }


def _subjects(matter: Matter) -> pd.DataFrame:
    rows = []
    for subject in matter.subjects:
        profile = matter.profile(subject)
        place = matter.address(subject) or ", ".join(profile[part] for part in ("city", "state") if part in profile)
        name = subject.name or ToComplete("the name")
        rows.append((name, subject.id or "Not in the claims", profile.get("specialty", ""), place))
    table = pd.DataFrame(rows, columns=["Name", "Provider id", "Specialty", "Address"], dtype=object)
    return table.loc[:, (table != "").any()]


def _findings(findings: Sequence[Frozen], typed: Typed) -> Block:
    """What is said of several subjects in the same words, as of a ring's members, is said once."""
    whose: dict[str, list[str]] = {}
    for finding in (each.finding for each in findings):
        if finding.subject:
            said = f"{finding.title} ({finding.grade.lower()} evidence). {finding.sentence}"
        else:
            attached = f"\nAttached: {plural(finding.line_count, 'line')}, paid {dollars(finding.dollars, cents=True)}."
            said = f"{finding.title}. {typed(finding.sentence)}{attached if finding.line_count else ''}"
        if finding.innocent:
            said += f"\nTo rule out: {finding.innocent}"
        whose.setdefault(said, []).extend([finding.subject.label] if finding.subject else [])
    paragraphs = [f"{listing(labels)}: {said}" if labels else said for said, labels in whose.items()]
    return [f"{number}. {each}" for number, each in enumerate(paragraphs, 1)] or ["No finding is on record."]


def _exposure(matter: Matter, exposure: Exposure) -> Block:
    years = exposure.by_year()
    if matter.dataset:
        years = years.merge(paid_by_year(matter.dataset, matter.subjects).astype(float), how="outer", on="year")
    years = years.reindex(columns=["year", "paid", "at_risk"]).fillna({"at_risk": 0}).sort_values("year")
    rows = [("No date" if pd.isna(year) else f"{year:.0f}", paid, at_risk) for year, paid, at_risk in years.to_numpy()]
    if exposure.estimated:
        rows.append(("Estimated, in no one year", None, exposure.estimated))
    rows.append(("In all", years["paid"].sum(min_count=1), exposure.total))
    cells = [(label, _amount(paid), _amount(at_risk)) for label, paid, at_risk in rows]
    theirs = "Ordered by the subjects" if matter.dataset and lists_orderers(matter.dataset) else "Paid to the subjects"
    block: Block = [pd.DataFrame(cells, columns=["Year of service", theirs, "At risk"])]
    if matter.case:
        block.append(paid_since(matter.dataset, matter.subjects, matter.case.opened).sentence)
    elif matter.queue and (row := matter.queue.row(matter.subjects[0].id)) and row["at_risk"] < exposure.total:
        own = dollars(row["at_risk"], cents=True)
        block.append(f"Of this, {own} is at risk under this provider alone. The rest also counts under others.")
    return block


def _amount(value: float | None) -> str:
    return "" if value is None or pd.isna(value) else dollars(value, cents=True)


def _taken_back(matter: Matter, findings: Sequence[Frozen]) -> Block:
    gone = taken_back.from_findings(matter.dataset, findings)
    return [f"{gone.of(taken_back.FINDINGS)} What is at risk is as the findings stood."] if gone else []


def _audits(matter: Matter) -> Block:
    audits = {audit.key: audit for audit in [*matter.audits, *(part.audit for part in matter.parts)]}.values()
    block: Block = [f"Provider {audit.universe.provider_id}: {audit.sentence}" for audit in audits]
    if not block:
        block.append("No audit is part of this referral, so no overpayment is estimated.")
    if matter.case and (matter.parts or matter.case.recoveries):
        figures = matter.identified, matter.case.demanded, matter.case.recovered()
        identified, demanded, recovered = (dollars(each, cents=True) for each in figures)
        block.append(
            f"Identified, with no claim counted twice: {identified}. Demanded: {demanded}. Recovered: {recovered}."
        )
    return block


def _contacts(matter: Matter, typed: Typed) -> Block:
    if not matter.case:
        return [ToComplete("any contact with the provider")]
    contacts = [each.with_typed(typed) for each in matter.case.contacts()]
    rows = [(day(each.on), each.text if isinstance(each, events.Contacted) else each.words) for each in contacts]
    return [pd.DataFrame(rows, columns=["Date", "What passed"]) if rows else "No contact is on record."]
