"""Guesses at unknown headers, in files whose provider and amount are known."""

import pytest

from engine.data.mapping import assign
from engine.data.suggestions import suggest


@pytest.mark.parametrize(
    ("headers", "guesses"),
    [
        ("code,Process Dt,Encounter Dt", {"service_date": "Encounter Dt"}),
        ("code,service_date,Client Key,Charges Sent", {"beneficiary_id": "Client Key"}),
        ("beneficiary_id,service_date,Local Proc", {"code": "Local Proc"}),
        ("code,beneficiary_id,service_date,Entry Dt", {}),
        ("code,paid_date,Second Payment Dt", {}),
        ("code,Unique Clients Seen,Report Dt", {}),
    ],
)
def test_what_the_checks_need_is_still_offered(headers, guesses):
    headers = ["provider_id", "paid", *headers.split(",")]
    assert suggest(headers, assign("claims.csv", headers, {})) == guesses


def test_an_offered_date_is_read_only_once_it_is_confirmed(opened):
    text = "provider_id,paid,code,Encounter Dt\nP1,50,99213,2025-01-15"
    unconfirmed = opened(text)
    assert not unconfirmed.has("service_date")
    assert opened(text, **unconfirmed.suggestions).has("service_date")


def test_a_command_names_the_option_that_would_read_the_date(cli, write):
    file = write("provider_id,paid,code,Encounter Dt\nP1,50,99213,2025-01-15")
    assert 'give --column service_date="Encounter Dt"' in cli("inspect", file).err
    assert "may be" not in cli("inspect", file, "--column", "service_date=Encounter Dt").err
