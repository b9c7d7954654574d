"""Every provider's claims as one list, from which providers and then their claims can be drawn."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from engine.errors import InputError
from engine.sampling.design import CLAIMS, Design
from engine.sampling.rules import Rules
from engine.sampling.sizing import USUAL_ERROR_RATE
from engine.sampling.strata.cuts import design_by_amount
from engine.sampling.universe import DATES, MARKED_LINES, PAID

PROVIDER_PAID = "provider_paid"
CLAIMS_OF_LINES = f"""
with marked as ({MARKED_LINES.format(providers="provider_id is not null")}),
claims as (
    select concat(provider_id, '/', coalesce(claim_id || coalesce(mark, ''), 'row ' || source_row)) as id, provider_id,
           min(claim_id) as claim, min(beneficiary_id) as patient, {PAID} as paid, {DATES},
           string_agg(distinct code, ' ' order by code) as codes
    from marked group by 1, 2)
select *, round(sum(greatest(paid, 0)) over (partition by provider_id), 2) as {PROVIDER_PAID} from claims"""


def design_by_provider(claims: pd.DataFrame, strata: int, cuts: Sequence[float], providers: int) -> Design:
    """Ranges of what a claim's provider was paid in all: at these `cuts`, or the best for drawing that many."""
    totals = claims.drop_duplicates("provider_id").query(f"{PROVIDER_PAID} > 0")
    if totals.empty:
        raise InputError("No paid claim is left to sample.")
    if cuts:
        rules = Rules.from_cuts({PROVIDER_PAID: cuts})
    else:
        size = min(max(providers, 2), len(totals))
        rules = design_by_amount(totals, PROVIDER_PAID, strata, size=size, error_rate=USUAL_ERROR_RATE).rules
    return Design.on(claims, replace(rules, dollars=(PROVIDER_PAID,)), ("paid",), id_column="id", source=CLAIMS)
