"""However a payer's rows are ordered, split over files or delivered again, they come to the same final claims."""

import random
from dataclasses import dataclass, field
from itertools import pairwise

import pytest

HEADER = "payer,claim_id,beneficiary_id,provider_id,service_date,frequency_code,paid_date,line_number,rev_code,code"
# Each way to state the dollars: its headers, and a line's cells from its own payment and its claim's.
STYLES = {
    "own": ("paid", "{own}"),
    "both": ("paid,claim_paid", "{own},{whole}"),
    "total line": ("paid", "{own}"),
    "repeated": ("paid", "{whole}"),
}


@dataclass
class Ledger:
    """Claims that share their numbers, with the rows that a payer would send and what it finally paid."""

    style: str
    rows: list[str] = field(default_factory=list)
    paid: dict[tuple[str, str, str], int] = field(default_factory=dict)

    def post(self, claim: tuple[str, str, str], frequency: int, month: int, lines: dict[str, int]) -> None:
        start = f"{','.join(claim)},P1,2023-01-20,{frequency},2023-{month:02}-20"
        whole = sum(lines.values())
        cells = [("0450", code, own) for code, own in lines.items()]
        if self.style == "total line":
            cells.append(("0001", "", whole))
        for number, (revenue_code, code, own) in enumerate(cells, 1):
            dollars = STYLES[self.style][1].format(own=own, whole=whole)
            self.rows.append(f"{start},{number},{revenue_code},{code},{dollars}")


def ledger_of(style: str, rng: random.Random) -> Ledger:
    ledger = Ledger(style)
    for claim in ((payer, str(number), patient) for payer in "XY" for number in range(1, 13) for patient in "AB"):
        lines: dict[str, int] = {}
        for version in range(rng.randint(1, 3)):
            if lines and rng.random() < 0.5:
                ledger.post(claim, 1, 2 * version + 1, {code: -own for code, own in lines.items()})
            lines = {code: rng.randrange(1, 900) for code in rng.sample("JKLM", rng.randint(1, 3))}
            ledger.post(claim, 7 if version else 1, 2 * version + 2, lines)
        ending = rng.random()
        if ending < 0.15:
            ledger.post(claim, 8, 9, lines)
        elif ending < 0.3:
            ledger.post(claim, 1, 9, {code: -own for code, own in lines.items()})
        else:
            ledger.paid[claim] = sum(lines.values())
    return ledger


def delivered(rows: list[str], files: int, again: float, rng: random.Random) -> list[list[str]]:
    """The rows in any order, some of them twice, cut at any place."""
    rows = rows + [row for row in rows if rng.random() < again]
    rng.shuffle(rows)
    cuts = [0, *sorted(rng.sample(range(1, len(rows)), files - 1)), len(rows)]
    return [rows[start:end] for start, end in pairwise(cuts)]


@pytest.mark.parametrize("style", STYLES)
def test_every_delivery_gives_the_ledgers_final_claims(opened, style):
    rng = random.Random(style)
    ledger = ledger_of(style, rng)
    header = f"{HEADER},{STYLES[style][0]}"
    results = []
    for files, again in ((1, 0), (5, 0), (1, 0.3), (3, 0.6)):
        dataset = opened(*("\n".join([header, *rows]) for rows in delivered(ledger.rows, files, again, rng)))
        claims = dataset.lines.query("select payer, claim_id, beneficiary_id, sum(paid) from t group by all")
        assert {tuple(claim): paid for *claim, paid in claims.to_numpy().tolist()} == ledger.paid, (files, again)
        lines = "select payer, claim_id, beneficiary_id, line_number, code, paid, claim_total from t order by all"
        results.append(dataset.lines.arrow(lines).to_pylist())
    assert all(result == results[0] for result in results)
