"""All that is known of one provider: the same facts for the Provider page and for the report."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from engine.analyses import coclusters
from engine.casework import decisions
from engine.casework.leads import Queue
from engine.casework.standing import Standing, history_table, standing_of
from engine.checks.shared.check import Check
from engine.checks.shared.exhibits import Exhibit, lines_of, trend, trend_figure
from engine.checks.shared.findings import PROVIDER, grade
from engine.core.table import total
from engine.core.words import count, dollars, listing, plural
from engine.data import Dataset, views
from engine.data.roles import PARTIES
from engine.errors import InputError
from engine.explore.names import is_on_a_line, paid_or_ordered


@dataclass(frozen=True)
class Dossier:
    dataset: Dataset
    queue: Queue
    provider_id: str
    profile: dict[str, Any]  # The provider's row of `views.providers`, without what the file lacks.
    lead: dict[str, Any] | None  # Its row of the queue, or of the sums under the floor.

    @classmethod
    def open(cls, dataset: Dataset, queue: Queue, provider_id: str) -> "Dossier":
        return cls(dataset, queue, provider_id, profile_of(dataset, provider_id), queue.row(provider_id))

    @property
    def name(self) -> str:
        return self.profile.get("name") or next(iter(self.findings["name"].dropna()), self.provider_id)

    @property
    def bills(self) -> bool:
        """False for one who is only named on others' claims, such as an orderer."""
        return "lines" in self.profile

    @property
    def identity(self) -> str:
        """Id, specialty, place and size, in a line."""
        if self.profile.get("absent"):
            return f"Id {self.provider_id} · has a decision, but no claims in this version"
        if not self.bills:
            return f"Id {self.provider_id} · named on others' claims, with none of its own"
        place = ", ".join(self.profile[part] for part in ("city", "state") if part in self.profile)
        verb = paid_or_ordered(self.dataset)
        paid = f"{verb} {dollars(self.profile['paid'])}" if "paid" in self.profile else ""
        size = " on ".join(filter(None, [paid, plural(self.profile["lines"], "line")]))
        return " · ".join(filter(None, [f"Id {self.provider_id}", self.profile.get("specialty"), place, size]))

    @property
    def summary(self) -> str:
        if self.lead is None:
            return "Not a lead: nothing that was checked stands out."
        if self.lead["set_aside"]:
            return "Set aside: its only evidence is a ring that was dismissed as a known practice."
        if self.lead["is_small"]:
            amount, floor = dollars(self.lead["involved"]), dollars(self.queue.settings.floor)
            return f"Not a lead: {amount} is in question, which is under this office's floor of {floor}."
        at_risk, elsewhere = self.lead["at_risk"], self.lead["involved"] - self.lead["at_risk"]
        amounts = [f"{dollars(at_risk)} at risk"] if at_risk else []
        if elsewhere >= 1:
            amounts.append(f"{dollars(elsewhere)} in question that is counted under others")
        place = f"Lead {count(self.lead['rank'])} of {count(len(self.queue.leads))}"
        if self.lead["members"] > 1:
            place += f", in a ring of {self.lead['members']}"
        return f"{place}: {grade(self.lead['strength']).lower()} evidence, {listing(amounts) or 'no dollars attached'}."

    @cached_property
    def findings(self) -> pd.DataFrame:
        """Strongest first."""
        return self.queue.evidence.findings.where(subject=PROVIDER, id=self.provider_id)

    @cached_property
    def standing(self) -> Standing:
        return standing_of(self.dataset, self.queue, self.provider_id)

    def history(self) -> pd.DataFrame:
        return history_table(self.dataset, self.queue, [self.provider_id])

    def cluster(self) -> str:
        """Its cluster in a sentence, where the file has been co-clustered."""
        result = coclusters.coclusters.peek(self.dataset, coclusters.Settings(seed=self.queue.settings.seed))
        if result is None or (member := result.providers.members.where(id=self.provider_id)).empty:
            return ""
        cluster = member.merge(result.providers.clusters, on="cluster").iloc[0]
        return f"Cluster {cluster['cluster']} of {len(result.providers.clusters)}: {cluster['description']}"

    def codes(self) -> pd.DataFrame:
        """Every code billed, the best paid first."""
        return self.dataset.lines.query(
            f"""
            select code, min(description) as description, sum(services) as services, count(*) as lines,
                {total("paid")} as amount, amount / nullif(sum(amount) over (), 0) as share
            from t where provider_id = ? group by code
            qualify code is not null order by amount desc, lines desc, code""",
            [self.provider_id],
        )

    def exhibits(self) -> list[Exhibit]:
        """Strongest first. A provider who is no lead gets what came closest, to show why not."""
        dataset, settings, evidence = self.dataset, self.queue.settings, self.queue.evidence
        if self.lead is None:
            return [exhibit for check in settings.checks for exhibit in check.near_misses(dataset, self.provider_id)]
        return [
            exhibit
            for finding in evidence.of(self.provider_id)
            for exhibit in settings.of(finding.check).exhibits(dataset, finding, evidence)
        ]

    def trend(self, check: str | None = None) -> pd.DataFrame:
        return trend(self.dataset, self.queue.evidence.marks, PROVIDER, self.provider_id, check)

    def trend_figure(self) -> go.Figure | None:
        return trend_figure(self.dataset, self.trend(), "In question")

    def rows(self, check: str | None = None, code: str | None = None, limit: int | None = None) -> pd.DataFrame:
        """Its lines: all of them, those that a check marks, or those of a code."""
        own = lines_of(PROVIDER)
        if not self.bills and check is None:
            own = f"""(select t.*, in_question, detail from t
                left join (select line_id, in_question, detail from {own}) using (line_id)
                where $1 in ({", ".join(PARTIES)}) or in_question is not null)"""
        return self.dataset.lines.query(
            f"""
            select *, count(*) over () as matching from {own}
            where ($2::text is null or in_question is not null) and ($3::text is null or code = $3)
            order by service_date, line_id
            {f"limit {limit:d}" if limit else ""}""",
            [self.provider_id, check, code],
            marks=self.queue.evidence.marks,
        )

    def identifiers(self) -> pd.DataFrame:
        """Each patient and claim number on its lines."""
        sql = f"select distinct beneficiary_id, claim_id from {lines_of(PROVIDER)} where beneficiary_id is not null"
        return self.dataset.lines.query(sql, [self.provider_id, None], marks=self.queue.evidence.marks)

    def checks(self) -> list[Check]:
        """Those that found something, strongest first."""
        return [self.queue.settings.of(name) for name in self.findings.check.unique()]

    def marking_checks(self) -> list[Check]:
        """Those whose findings rest on particular lines."""
        marking = self.queue.evidence.marks.query(
            'select distinct "check" from t where subject = ? and id = ?', [PROVIDER, self.provider_id]
        )
        return [check for check in self.checks() if check.name in set(marking.check)]


def profile_of(dataset: Dataset, provider_id: str) -> dict[str, Any]:
    """Only its id for someone who is named on claims but never bills, such as an orderer."""
    dataset.require("A provider's page", "provider_id")
    profile = views.providers(dataset).remembered("from t where provider_id = ?", [provider_id])
    if not profile.empty:
        return profile.iloc[0].dropna().to_dict()
    if is_on_a_line(dataset, provider_id):
        return {"provider_id": provider_id}
    if decided := dataset.records.get(decisions.DECISION, provider_id):
        name = decisions.read(decided.body).origin.names.get(provider_id)
        return {"provider_id": provider_id, "name": name, "absent": True}
    raise InputError(f"No provider in this dataset has the id {provider_id}.")
