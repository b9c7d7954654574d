import numpy as np
import pytest

from engine.checks.ring import SharedPatients
from engine.checks.shared.runs import run


@pytest.mark.parametrize(
    ("orderers", "members"),
    [("Z", {"A", "B", "C", "D"}), ("A", set()), ("AZZ", set())],
    ids=["outsider", "own", "both"],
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
