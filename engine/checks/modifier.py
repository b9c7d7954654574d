"""Modifiers that get a second service paid, added as a matter of course."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from engine.checks.shared.check import threshold
from engine.checks.shared.codes import has_modifier
from engine.checks.shared.rate import Rate
from engine.checks.shared.services import DISTINCT_SERVICE, days
from engine.core.table import Table
from engine.core.words import count, percent
from engine.data import Dataset


class Measure(NamedTuple):
    days: str  # SQL for the patient days that count
    modified: str  # The column that says whether a day has the modifier
    modifier_in_words: str
    days_in_words: str


SEPARATE, DISTINCT = "a separate visit (modifier 25)", "a distinct service (modifier 59 or a subset)"
# A new patient's first visit is rightly billed beside a procedure, and so is a visit beside a vaccine.
MEASURES = {
    "25": Measure("procedure and not new_visit", "separate_visit", SEPARATE, "with a procedure"),
    "25 alone": Measure(
        "visit and not (procedure or vaccine or new_visit)", "separate_visit", SEPARATE, "with a visit and no procedure"
    ),
    "59": Measure("procedures_and_tests > 0", "distinct_service", DISTINCT, "with a procedure or test"),
    "59 beside another": Measure(
        "procedures_and_tests > 1", "distinct_service", DISTINCT, "with several procedures or tests"
    ),
}


@dataclass(frozen=True)
class Modifier(Rate):
    name = "modifier"
    label = "Modifiers 25 and 59"
    needs = (*Rate.needs, "modifier")
    within_specialty = True
    axis = "Share of such days"
    in_question = f"if(measure like '25%', {has_modifier('25')}, {has_modifier(DISTINCT_SERVICE)})"
    detail = "'Modifier ' || modifier"
    method = (
        "Modifier 25 says that a visit was separate from that day's procedure, and 59 and its subsets that two "
        "services were distinct. The share of patient days that carry each is set against the specialty. Days with a "
        "new patient's first visit are left out for modifier 25."
    )
    innocent = (
        "Patients who come with several problems at once, a practice that saves them a second trip, or billing "
        "software that adds the modifier to services that would be paid without it."
    )

    # Both modifiers are meant for the exception.
    least_share: float = threshold(0.5, "Smallest share of days with the modifier", most=1)

    def events(self, dataset: Dataset) -> Table:
        each = [
            f"""select provider_id, '{name}' as measure, beneficiary_id, service_date
            from modified where {measure.days} and {measure.modified}"""
            for name, measure in MEASURES.items()
        ]
        either = "with modified as materialized (from t where separate_visit or distinct_service)"
        return Table(days(dataset).arrow(f"{either} {' union all '.join(each)}"))

    def trials(self, dataset: Dataset, events: Table) -> Table:
        each = ", ".join(f'count(*) filter ({measure.days}) as "{name}"' for name, measure in MEASURES.items())
        wide = f"select provider_id, {each} from t group by provider_id"
        return Table(days(dataset).arrow(f"unpivot ({wide}) on * exclude provider_id into name measure value trials"))

    def reported(self, unusual: pd.DataFrame) -> pd.DataFrame:
        """Days with several procedures are among those with any, and add nothing to them."""
        on_any_day = unusual.provider_id.isin(unusual.provider_id[unusual.measure == "59"])
        return unusual[~(on_any_day & (unusual.measure == "59 beside another"))]

    def claim(self, rate: Any) -> str:
        measure = MEASURES[rate.measure]
        how_often = f"{percent(rate.share)} of {count(rate.trials)} patient days"
        return f"Billed {measure.modifier_in_words} on {how_often} {measure.days_in_words}"
