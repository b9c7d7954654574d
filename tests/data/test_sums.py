"""Unlabelled sums are passed over wherever they lie, and a claim never is."""

import random
from statistics import mean

import pytest

from engine.data import read_table

HEADER = "claim_id,provider_id,beneficiary_id,units,paid"


def sheet_with_sums(rng):
    """A sheet's rows, and the amounts of the claims among them."""
    subtotals, grand = rng.choice(["", "above", "below"]), rng.choice(["", "top", "foot", "both"])
    keeps_provider, sums_units = rng.random() < 0.5, rng.random() < 0.5

    def summed(claims, provider=""):
        units = sum(claim[3] for claim in claims) if sums_units else ""
        return ["", provider, "", units, f"{sum(claim[4] for claim in claims):.2f}"]

    rows, every = [], []
    for provider in range(9000000001, 9000000001 + rng.randrange(2, 6)):
        claims = []
        for _ in range(rng.randrange(1, 6) if every else 4):
            paid = rng.randrange(100, 90_000) / 100
            if claims and rng.random() < 0.3:  # A real claim that equals the sum of those before it
                paid = round(sum(claim[4] for claim in claims), 2)
            number = 7000 + len(every) + len(claims)
            claims.append([number, provider, rng.choice([501, 502, 503]), rng.randrange(1, 4), paid])
        subtotal = [summed(claims, provider if keeps_provider else "")]
        rows += {"": claims, "above": subtotal + claims, "below": claims + subtotal}[subtotals]
        every += claims
    if grand in ("foot", "both"):
        rows.append(summed(every))
        if rng.random() < 0.5:
            rows.append(["", "", "", "", f"{mean(claim[4] for claim in every):.2f}"])
    if grand in ("top", "both"):
        rows.insert(0, summed(every))
    return rows, [claim[4] for claim in every]


@pytest.mark.parametrize("seed", range(40))
def test_the_claims_and_only_they_are_read(write, seed):
    rows, amounts = sheet_with_sums(random.Random(seed))
    path = write("\n".join([HEADER, *(",".join(map(str, row)) for row in rows)]))
    assert read_table(path)["paid"].tolist() == amounts


@pytest.mark.parametrize(
    "claim", ["7,,,,30", ",P2,,,30", ",,503,,30", "3,P1,501,2,30", ",,,,31", ",,,2,45.50", ",P1,,,20"]
)
def test_a_claim_with_gaps_is_kept(write, claim):
    assert len(read_table(write(f"{HEADER}\n1,P1,501,1,10\n2,P1,502,1,20\n{claim}"))) == 3


def test_among_many_rows_with_gaps_one_may_add_up_by_chance(write):
    rows = [f"{n},P1,501,1,10\n{n + 50},P1,502,1,20\n,,,,{30 if n == 4 else 7 + n / 100}" for n in range(9)]
    assert len(read_table(write("\n".join([HEADER, *rows])))) == 27


def test_the_rows_passed_over_are_named(opened):
    dataset = opened(f"{HEADER}\n,,,,35\n1,P1,501,1,10\n2,P1,502,1,20\n,,,,30\n3,P2,502,1,5\n,,,,5")
    assert dataset.account.paid == 35
    assert "file0.csv: passed over 3 rows of unlabelled sums, at row 2, 5 and 7." in dataset.notes
