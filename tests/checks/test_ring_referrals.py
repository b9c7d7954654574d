import numpy as np
import pytest

from engine.checks.address import Address
from engine.checks.ring import SharedPatients
from engine.checks.shared.findings import MODERATE
from engine.checks.shared.runs import run


@pytest.mark.parametrize(
    ("orderers", "members"),
    [("Z", {"A", "B", "C", "D"}), ("A", set()), ("AZZ", set()), ("RSTUVWXYZ", set())],
    ids=["outsider", "own", "both", "many"],
)
def test_a_clinician_and_those_who_fill_its_orders_are_no_ring(claims, orderers, members):
    rng = np.random.default_rng(0)
    market = [(f"P{provider}", f"B{patient}") for patient in range(1000) for provider in rng.choice(60, 2)]
    lines = [{"provider_id": provider, "beneficiary_id": patient} for provider, patient in market]
    for provider in "ABCD":
        shared = [patient for patient in range(50) if rng.random() < 0.85]
        own = rng.choice(np.arange(50, 1000), 40)
        for patient in [*shared, *own]:
            orderer = None if provider == "A" else orderers[patient % len(orderers)]
            lines.append({"provider_id": provider, "referring_id": orderer, "beneficiary_id": f"B{patient}"})
    account, evidence = run(claims(*lines), SharedPatients())
    assert set(evidence.findings.frame().id) == members
    assert any("filled its orders" in remark for remark in account.remarks) == (not members)


def handover(second_starts, orderer):
    """A and B, at one address, share their patients with C and D."""
    rng = np.random.default_rng(0)
    market = [(f"P{provider}", patient) for patient in range(1000) for provider in rng.choice(60, 2)]
    for provider in "ABCD":
        shared = [patient for patient in range(50) if rng.random() < 0.85]
        market += [(provider, patient) for patient in [*shared, *rng.choice(np.arange(50, 1000), 40)]]
    return [
        {
            "provider_id": provider,
            "beneficiary_id": f"B{patient}",
            "address": "1 Main St" if provider in ("A", "B") else None,
            "referring_id": orderer if provider in ("C", "D") else None,
            "service_date": str(
                np.datetime64(second_starts if provider == "B" else "2023-01-01")
                + rng.integers(180 if provider in ("A", "B") else 360)
            ),
        }
        for provider, patient in market
    ]


@pytest.mark.parametrize(("second_starts", "members"), [("2023-07-01", set()), ("2023-01-01", {"A", "B", "C", "D"})])
def test_a_clinician_and_its_successor_count_as_one(claims, second_starts, members):
    _, evidence = run(claims(*handover(second_starts, "A")), SharedPatients())
    assert set(evidence.findings.frame().id) == members


def test_a_ring_that_holds_both_casts_no_suspicion_on_a_successor(claims):
    dataset = claims(*handover("2023-07-01", None))
    assert run(dataset, SharedPatients())[1].of("A")[0].strength >= MODERATE
    account, _ = run(dataset, Address().beside([SharedPatients()]))
    assert (account.obstacle, account.findings) == ("", 0)
