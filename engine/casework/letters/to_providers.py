"""What a records request and a demand say. Each goes to one provider, and speaks of that provider's claims alone."""

import re
from datetime import date

import pandas as pd

from engine.casework.cases import taken_back
from engine.casework.demands import Audit
from engine.casework.letters.matter import Matter
from engine.casework.letters.word import Block, Values
from engine.casework.letters.writing import ToComplete
from engine.casework.totals import Contribution
from engine.core.words import count, day, dollars, listing, plural
from engine.errors import InputError
from engine.sampling.projection import HALF_A_CENT

OUR_MARK = re.compile(r"~[0-9a-f]{8}(?=/|#|$)")  # Tells apart claims that share a number. The provider never saw it.
OUR_ROW = r"\brow \d"  # Names a line that has no claim number, as in a file of totals.
UNIT_HEADERS = {"claim": "Claim", "line": "Claim/line", "patient": "Patient"}


def records_values(matter: Matter, deadline: date | None) -> Values:
    """For what is still to be reviewed or, once everything has been, for the whole sample."""
    matter.require_open(matter.audits)
    if not matter.audits:
        raise InputError(f"There is no sample of {matter.subjects[0].label}{_in_case(matter)}. Draw one first.")
    sampled = [(audit.universe.unit, audit.units) for audit in matter.audits]
    waiting = [(unit, rows[rows["audited"].isna()]) for unit, rows in sampled if rows["audited"].isna().any()]
    by_unit: dict[str, list[pd.DataFrame]] = {}
    for unit, rows in waiting or sampled:
        by_unit.setdefault(unit, []).append(rows)
    tables = {unit: _requested(unit, pd.concat(parts)) for unit, parts in by_unit.items()}
    sizes = listing(plural(len(table), unit) for unit, table in tables.items())
    return {**_addressed(matter, deadline), "sampled": sizes, "claims": list(tables.values())}


def demand_values(matter: Matter, deadline: date | None) -> Values:
    subject = matter.subjects[0]
    matter.require_open(part.audit for part in matter.parts)
    if not matter.parts:
        raise InputError(
            f"There is no demand without an appraisal, and none of {subject.label} is on record"
            f"{_in_case(matter)} under rules that recover an overpayment."
        )
    if matter.asked <= 0:
        raise InputError(f"There is no overpayment to demand of {subject.label}.")
    workings: Block = [piece for part in matter.parts for piece in _extrapolation(part)]
    if len(matter.parts) > 1:
        workings.append(f"Together, with no claim counted twice, the audits support {_cents(matter.identified)}.")
    if matter.asked < matter.identified:
        workings.append(
            f"Of the {_cents(matter.identified)} that the review supports, we ask for {_cents(matter.asked)}."
        )
    for part in matter.parts:
        if gone := taken_back.from_audit(matter.dataset, part.audit):
            workings.append(ToComplete(f"any credit that is due. {gone.of(f'the {part.audit.scope}')}"))
    return {
        **_addressed(matter, deadline),
        "amount": _cents(matter.asked),
        "balance": _balance(matter),
        "extrapolation": workings,
        "results": [piece for part in matter.parts for piece in _results(part)],
    }


def _balance(matter: Matter) -> str:
    """What has already passed, so that a second letter is never taken for a second debt."""
    if not matter.case:
        return ""
    subject, sentences = matter.subjects[0], []
    if (earlier := matter.case.demands.get(subject.key)) and earlier.amount != matter.asked:
        sentences.append(f"This replaces our demand of {day(earlier.on)} for {_cents(earlier.amount)}.")
    if received := matter.case.recovered(subject):
        left = round(matter.asked - received, 2)
        rest = f"leaves {_cents(left)} to pay" if left >= 0 else f"is {_cents(-left)} more than that"
        sentences.append(f"We have received {_cents(received)}, which {rest}.")
    return " ".join(sentences)


def _in_case(matter: Matter) -> str:
    return f" in case {matter.case.number}" if matter.case else ""


def _deadline(on: date | None) -> str:
    if on is None:
        return ToComplete("the deadline")
    return day(on) if on >= date.today() else ToComplete(f"a new deadline, since {day(on)} has passed")


def _addressed(matter: Matter, deadline: date | None) -> Values:
    (subject,) = matter.subjects
    return {
        "provider_name": subject.name or ToComplete("the provider's name"),
        "provider_id": subject.id,
        "provider_address": matter.address(subject) or ToComplete("the provider's address"),
        "deadline": _deadline(deadline),
    }


def _requested(unit: str, units: pd.DataFrame) -> pd.DataFrame:
    """By patient, as a records room files them. It needs no amounts."""
    if units[["patient", "first_date"]].isna().all(axis=None) and units["id"].str.contains(OUR_ROW).all():
        raise InputError(
            "The sampled rows name no claim, patient or date, so the provider could not find their records. "
            "Draw from a file of claims."
        )
    units = units.drop_duplicates(["id", "first_date", "last_date", "codes"]).sort_values(
        ["patient", "first_date", "id"]
    )
    return _filled({"Patient": _texts(units["patient"]), **_described(unit, units)})


def _results(part: Contribution) -> Block:
    """A claim's number and dates find it, so the patient is not named. The reviewers' own notes stay in the office."""
    results = part.audit.results.sort_values(["first_date", "id"])
    overpaid = results["overpayment"].astype(float)
    unexplained = pd.Series("Paid correctly", results.index, dtype=object)
    unexplained[overpaid <= -HALF_A_CENT] = "Underpaid"
    unexplained[overpaid >= HALF_A_CENT] = ToComplete("the reason")
    reasons = list(map(_reason, results["reason"], results["corrected_code"], unexplained))
    amounts = {"Paid": results["paid"], "Allowed": results["audited"], "Overpaid": overpaid}
    table = _filled(
        _described(part.audit.universe.unit, results)
        | {name: list(map(_cents, cells)) for name, cells in amounts.items()}
        | {"Reason": reasons}
    )
    paid, allowed, net = (_cents(cells.sum()) for cells in amounts.values())
    sums = f"These were paid {paid}, and {allowed} is allowed: a net overpayment of {net}."
    return [f"{count(len(results))} reviewed, of the {part.audit.scope}. {sums}", table]


def _reason(given: str, corrected_code: str, otherwise: str) -> str:
    if not corrected_code:
        return given or otherwise
    return f"{given}; should be {corrected_code}" if given else f"Should be {corrected_code}"


def _extrapolation(part: Contribution) -> Block:
    audit, projection = part.audit, part.audit.projection
    assert projection
    unit = f"{audit.universe.unit.capitalize()}s"
    rows = [
        (f"{unit} in the universe", count(audit.size)),
        *([("Paid for them", _cents(audit.paid))] if audit.paid else []),
        (f"{unit} reviewed", count(len(audit.results))),
        ("Found overpaid", count((audit.results["overpayment"] >= HALF_A_CENT).sum())),
        ("Net overpayment in those reviewed", _cents(audit.results["overpayment"].sum())),
    ]
    if projection.extrapolated:
        rows.append(("Estimated overpayment in the universe", _cents(projection.estimate)))
        rows.append(("Standard error of that estimate", _cents(projection.standard_error)))
    rows.append(("Amount that this audit supports", _cents(projection.demand)))
    samples = listing(stage.sample.key for stage in audit.reviewed)
    drawn = "" if projection.census else f" The {unit.lower()} reviewed were drawn at random (sample {samples})."
    rules = f" {audit.programme.rules}" if projection.extrapolated else ""
    block: Block = [
        f"{audit.sentence}{drawn}{rules} {audit.story}".strip(),
        pd.DataFrame(rows, columns=["Step", "Figure"]),
    ]
    if projection.extrapolated:
        block += _strata(audit)
    if part.shared:
        shared = plural(part.shared, audit.universe.unit)
        block.append(f"Another audit also covers {shared} of these. Without them, this one adds {_cents(part.demand)}.")
    return block


def _strata(audit: Audit) -> Block:
    """Without this, a reader who scales the whole sample up gets another figure than ours."""
    assert audit.leading.review and audit.projection
    rows, unit = audit.leading.review.rows, audit.universe.unit
    groups = rows.assign(overpaid=rows["paid"] - rows["audited"]).groupby("stratum", sort=False)
    if groups.ngroups < 2:
        return []
    sizes, reviewed, found = groups["stratum_size"].first(), groups.size(), groups["overpaid"].sum()
    table = {
        "Stratum": _texts(sizes.index.to_series()),
        "In the universe": list(map(count, sizes)),
        "Reviewed": list(map(count, reviewed)),
        "Net overpayment found": list(map(_cents, found)),
    }
    scaled = found * sizes / reviewed
    if abs(scaled.sum() - audit.projection.estimate) <= 2 * HALF_A_CENT:  # Not so of every estimator
        table["Scaled to the stratum"] = list(map(_cents, scaled))
    words = f"The {unit}s were grouped into strata by the amount paid. Those reviewed stand for their own stratum only."
    return [words, _filled(table)]


def _described(unit: str, units: pd.DataFrame) -> dict[str, list[str]]:
    days = zip(_texts(units["first_date"]), _texts(units["last_date"]), strict=True)
    return {
        UNIT_HEADERS[unit]: [OUR_MARK.sub("", each) for each in _texts(units["id"])],
        "Dates of service": [first if first == last else f"{first} to {last}" for first, last in days],
        "Codes": _texts(units["codes"]),
    }


def _filled(columns: dict[str, list[str]]) -> pd.DataFrame:
    """Without the columns that the claims lack."""
    return pd.DataFrame({name: cells for name, cells in columns.items() if any(cells)}, dtype=object)


def _texts(cells: pd.Series) -> list[str]:
    return ["" if pd.isna(cell) else str(cell) for cell in cells]


def _cents(amount: float) -> str:
    return dollars(amount, cents=True)
