"""What the file did not allow, what was left out, and what was adjusted for."""

from collections.abc import Iterator

import pandas as pd

from engine.core.words import listing, plural
from engine.outliers.billing import ALL, Billing
from engine.outliers.measures import mixes_fees
from engine.outliers.result import MeasureFit
from engine.outliers.tuning import FEWEST_PEERS, MIX


def notes(billing: Billing, ranked: pd.DataFrame, fits: list[MeasureFit]) -> tuple[str, ...]:
    return (*_lacking(billing, fits), *_left_out(billing, ranked), _risk(billing))


def _lacking(billing: Billing, fits: list[MeasureFit]) -> Iterator[str]:
    has_codes, has_services = billing.has_codes, (billing.rows["services"] > 0).any()
    if (billing.providers["specialty"] == ALL).all():
        yield "The file gives no specialty, so peers are known only by what they bill."
    if not has_codes:
        yield "The file gives no billing codes, so unlike services are compared as if they were one."
    if not has_services:
        yield "The file gives no count of services, so only payments are compared."
    elif not (billing.rows["patients"] > 0).any():
        yield "The file gives no count of patients, so total payments stand in for services per patient."
    if has_codes and has_services and all(fit.measure != MIX.name for fit in fits):
        yield "No family of codes, such as visit levels, has enough billers to compare the level billed."


def _left_out(billing: Billing, ranked: pd.DataFrame) -> Iterator[str]:
    if mixes_fees(billing):
        yield (
            "Prices of surgery, anaesthesia and tests are not compared: the file mixes whole and partial fees "
            "for them, such as a scan and only its reading."
        )
    if unpaid := int((~(billing.rows["paid"] > 0)).sum()):
        yield f"Not compared: {plural(unpaid, 'code total')} with a zero, negative or missing payment."
    if alone := int(ranked["measure"].isna().sum()):
        yield f"Ranked last: {plural(alone, 'provider')} with nothing that {FEWEST_PEERS} peers also bill."


def _risk(billing: Billing) -> str:
    if signs := [label.removeprefix("Patients' ") for label, known in billing.background.risks.items() if len(known)]:
        return f"How sick patients are is judged by their {listing(signs)}, where that explains peers' billing."
    return "Nothing is adjusted for how sick patients are: the file gives no ages, diagnoses or risk scores."
