"""Known patients billed as new, which pays more."""

from dataclasses import dataclass
from typing import Any

from engine.checks.shared.check import CannotRun, threshold
from engine.checks.shared.peer_groups import peer_groups
from engine.checks.shared.rate import Rate
from engine.checks.shared.services import days
from engine.core.table import Table
from engine.core.words import count, percent
from engine.data import Dataset

# A patient is new to each specialty in a clinic, so a clinic counts only where its lines name who saw the patient.
NEW_VISITS = """
select provider_id, person, beneficiary_id, service_date from t join peer_groups using (provider_id)
where new_visit and (person <> provider_id or practice <> provider_id or not organisation)"""
KNOWN = f"""
select provider_id, '' as measure, beneficiary_id, new.service_date, max(earlier.service_date) as last_seen
from ({NEW_VISITS}) new join (from t where seen) earlier using (provider_id, person, beneficiary_id)
where earlier.service_date < new.service_date and earlier.service_date > new.service_date - interval 3 year
group by all"""


@dataclass(frozen=True)
class NewPatient(Rate):
    name = "new_patient"
    label = "Known patients billed as new"
    axis = "Share of new-patient visits"
    in_question = "kind = 'new visit'"
    detail = "'Already seen on ' || last_seen"
    method = (
        "A patient is new only to someone who has not seen them in person for three years. The share of a provider's "
        "new-patient visits that follow such a visit is set against the specialty. A test read without meeting the "
        "patient does not count."
    )
    innocent = "Clinicians of several specialties under one id, two patients with one id, or a move to new software."

    # Every front desk makes a few slips.
    least_share: float = threshold(0.15, "Smallest share of new-patient visits", most=1)

    def events(self, dataset: Dataset) -> Table:
        return Table(days(dataset).arrow(KNOWN, peer_groups=peer_groups(dataset)))

    def trials(self, dataset: Dataset, events: Table) -> Table:
        sql = f"select provider_id, '' as measure, count(*) as trials from ({NEW_VISITS}) group by provider_id"
        if not len(trials := Table(days(dataset).arrow(sql, peer_groups=peer_groups(dataset)))):
            raise CannotRun("No line in this dataset is a new patient's visit to a named clinician.")
        return trials

    def claim(self, rate: Any) -> str:
        return (
            f"Billed {count(rate.events)} of {count(rate.trials)} new-patient visits ({percent(rate.share)}) "
            "for patients it had already seen"
        )
