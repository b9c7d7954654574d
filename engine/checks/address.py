"""A provider who stops under suspicion, and a new id that takes up the same work at the same door."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd
import plotly.graph_objects as go

from engine.checks.shared.check import CannotRun, Check, threshold
from engine.checks.shared.exhibits import trend
from engine.checks.shared.findings import MODERATE, PROVIDER, Evidence, Finding, combined, evidence_of
from engine.checks.shared.monthly import months_covered
from engine.checks.shared.peer_groups import peer_groups
from engine.checks.shared.runs import run
from engine.checks.shared.services import month_start
from engine.checks.shared.streets import door_and_suite
from engine.core.runner import Runner
from engine.core.table import Table
from engine.core.words import count, day, listing, plural
from engine.data import Dataset
from engine.figures.schemes import parts

MARGIN = 45  # Days. Whoever starts or stops nearer than this to the file's ends may not have, and handovers overlap.
LEAST_SURPRISE, MOST_SURPRISE = 4, 20  # Where none of the newcomer's patients were the other's, and where all were

# A scheme's codes are often not its successor's, so without specialties the broad sort of biller is what must agree.
TENANTS = """
select provider_id, if(specialty is null, concat(supplier, sees_patients), peer_group) as work, address,
    coalesce(left(zip, 5), upper(city), '') as town, min(first) over whole as started, max(last) over whole as stopped
from (
    select provider_id, address, zip, city, min(day) as first, max(day) as last
    from (select *, coalesce(service_date, service_month) as day from t) where day is not null group by all
) join peer_groups using (provider_id)
window whole as (partition by provider_id) qualify address is not null"""
# A suite that is not given could be any.
SUCCESSIONS = f"""
with handovers as (
    select new.provider_id as id, old.provider_id as key, town, door, coalesce(new.suite, old.suite) as suite,
        new.started, old.stopped
    from t new join t old using (town, door, work)
    where coalesce(new.suite = old.suite, true) and new.started > old.started and new.stopped > old.stopped
        and new.started >= $1::date + {MARGIN} and old.stopped <= $2::date - {MARGIN}
        and new.started::date - old.stopped::date between -{MARGIN} and $3
)
select id, key, handovers.started, handovers.stopped,
    count(distinct provider_id) filter (provider_id not in (id, key) and coalesce(t.suite = handovers.suite, true))
        as neighbours
from handovers join t using (town, door) group by all order by id, key"""
# Any handover of patients can make the two look like a group, so a group that holds both is no suspicion.
SUSPECTS = f"""
select handovers.id, handovers.key, bool_or("check" = 'exclusion') as excluded,
    list(distinct "check" order by "check") as checks
from handovers join t old on old.id = handovers.key
where subject = '{PROVIDER}' and (strength >= {MODERATE} or "check" = 'exclusion') and not exists (
    from t new
    where new.id = handovers.id and new."check" = old."check" and new.key = old.key
        and list_contains($1::text[], new."check")
) group by all"""
INHERITED = """
with patients as (select distinct provider_id, beneficiary_id from t
where provider_id in (select id from found union select key from found))
select id, key, count(new.beneficiary_id) as patients, count(old.beneficiary_id) as inherited
from found join patients new on new.provider_id = id
    left join patients old on old.provider_id = key and old.beneficiary_id = new.beneficiary_id
group by all"""
LINES = """
select id, key, line_id, provider_id, paid, 'Billed from the address of ' || key as detail
from t join found on id = provider_id where paid > 0"""


@dataclass(frozen=True)
class Address(Check):
    name = "address"
    label = "New id, same address"
    needs = ("address", "paid")
    strengths = (0.45, 0.90)
    method = (
        "A provider counts who starts to bill at the address of another of the same specialty, soon after that one "
        "stopped, where that one is excluded or has a moderate or strong finding. Spellings of a street are taken as "
        "one, and different suites as different addresses. In a building with many providers, most of the newcomer's "
        "patients must have been the other's. The dollars are all that the newcomer was paid."
    )
    innocent = (
        "An honest buyer of the practice, a replacement hired by its owner, or the next tenant of a medical office."
    )

    # Enrolling under a new id takes some months.
    longest_gap: int = threshold(180, "Most days between the stop and the start")
    # In a medical building, someone is always leaving and someone arriving.
    most_neighbours: int = threshold(2, "Most other providers at the address")
    others: tuple[Check, ...] = ()

    def beside(self, checks: Iterable[Check]) -> Self:
        return replace(self, others=tuple(check for check in checks if check.name != self.name))

    def blind_spots(self, dataset: Dataset) -> dict[str, str]:
        return {"with no address": "address is null", "with no date": "coalesce(service_date, service_month) is null"}

    def find(self, dataset: Dataset, runner: Runner) -> Evidence:
        if not (span := months_covered(dataset)):
            raise CannotRun("This dataset has no dates or months of service, to show who stopped and who started.")
        tenants = dataset.lines.query(TENANTS, peer_groups=peer_groups(dataset))
        tenants = Table(tenants.join(door_and_suite(tenants.address)))
        found = tenants.query(SUCCESSIONS, [month_start(span.start), month_start(span.stop), self.longest_gap])
        if found.empty:
            return Evidence()
        found = found.merge(self._suspects(dataset, runner, found[["id", "key"]])).astype({"id": "str", "key": "str"})
        found = found.merge(
            dataset.lines.query(INHERITED, found=found[["id", "key"]]).astype({"id": "str", "key": "str"})
        )
        taken_over = (found.inherited / found.patients).fillna(0)
        found = found.assign(strength=self.strength(LEAST_SURPRISE + (MOST_SURPRISE - LEAST_SURPRISE) * taken_over))
        found = found[(found.neighbours <= self.most_neighbours) | (taken_over >= 0.5)]
        found = found.assign(
            headline=[
                f"Began billing at the address of {each.key}, {_why(each)} and has stopped."
                for each in found.itertuples()
            ],
            sentence=[_sentence(each) for each in found.itertuples()],
        )
        lines = Table(dataset.lines.arrow(LINES, found=found[["id", "key"]]))
        return evidence_of(self.name, found, lines, ["neighbours", "patients", "inherited"])

    def picture(self, dataset: Dataset, finding: Finding, evidence: Evidence) -> go.Figure:
        paid = {
            column: trend(dataset, evidence.marks, PROVIDER, provider_id).set_index("period").paid
            for column, provider_id in (("marked", finding.id), ("rest", finding.key))
        }
        rows = pd.DataFrame(paid).fillna(0).rename_axis("label").reset_index()
        title = f"This provider's payments begin as those of {finding.key} end"
        return parts(rows, title, "Paid a month", ("This provider", f"{finding.key}, at the same address"))

    def _suspects(self, dataset: Dataset, runner: Runner, handovers: pd.DataFrame) -> pd.DataFrame:
        """The handovers from one whom other checks name, with whether `excluded`, and the `labels` of those checks."""
        findings = combined(Evidence(run(dataset, check, runner)[1].findings) for check in self.others).findings
        of_groups = [check.name for check in self.others if check.of_groups]
        suspects = findings.query(SUSPECTS, [of_groups], handovers=handovers)
        labels = {check.name: f'"{check.label}"' for check in self.others}
        return suspects.assign(labels=[listing(labels[name] for name in names) for names in suspects.checks])


def _why(found: Any) -> str:
    return "which is named by an exclusion list" if found.excluded else "which has findings of its own"


def _sentence(found: Any) -> str:
    sentence = (
        f"Began billing on {day(found.started)} at the address of {found.key}, which does like work, last "
        f"billed on {day(found.stopped)}, and has findings under {found.labels}."
    )
    if not found.patients:
        return sentence
    return f"{sentence} Of its {plural(found.patients, 'patient')}, {count(found.inherited)} had been that provider's."
