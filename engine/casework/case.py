"""One provider's case: the same facts for the Provider page and for the report."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from engine.analyses import coclusters
from engine.casework import decisions
from engine.casework.kinds import KINDS, grade
from engine.casework.leads import Queue
from engine.core.words import count, dollars, listing, plural
from engine.data import Dataset, views
from engine.errors import InputError

MARKED_LINES = """
t left join (
    select line_id, list(kind) as kinds, string_agg(detail, '; ' order by kind, detail) as detail
    from marks where provider_id = $1 group by line_id
) using (line_id)
where provider_id = $1"""


@dataclass(frozen=True)
class Case:
    dataset: Dataset
    queue: Queue
    provider_id: str
    profile: dict[str, Any]  # The provider's row of `views.providers`, without what the file lacks.
    lead: dict[str, Any] | None  # Its row of the queue.

    @classmethod
    def open(cls, dataset: Dataset, queue: Queue, provider_id: str) -> "Case":
        lead = queue.leads.where(provider_id=provider_id).to_dict("records")
        return cls(dataset, queue, provider_id, profile_of(dataset, provider_id), next(iter(lead), None))

    @property
    def name(self) -> str:
        return self.profile.get("name") or self.provider_id

    @property
    def identity(self) -> str:
        """Id, specialty, place and size, in a line."""
        place = ", ".join(self.profile[part] for part in ("city", "state") if part in self.profile)
        paid = f"paid {dollars(self.profile['paid'])}" if "paid" in self.profile else ""
        size = " on ".join(filter(None, [paid, plural(self.profile["lines"], "line")]))
        return " · ".join(filter(None, [f"Id {self.provider_id}", self.profile.get("specialty"), place, size]))

    @property
    def summary(self) -> str:
        if self.lead is None:
            return "Not a lead: nothing that was checked stands out."
        if self.lead["set_aside"]:
            return "Set aside: its only evidence is a ring that was dismissed as a known practice."
        at_risk = f"{dollars(self.lead['at_risk'])} at risk" if self.lead["at_risk"] else "no dollars attached"
        place = f"Lead {count(self.lead['rank'])} of {count(len(self.queue.leads))}"
        return f"{place}: {grade(self.lead['strength']).lower()} evidence, {at_risk}."

    @cached_property
    def findings(self) -> pd.DataFrame:
        """Strongest first."""
        return self.queue.evidence.findings.where(provider_id=self.provider_id)

    @cached_property
    def history(self) -> list[decisions.Revision]:
        return decisions.history(self.dataset.workspace, self.provider_id)

    @property
    def status(self) -> str:
        if self.history:
            return self.history[-1].decision.status
        return "dismissed" if self.lead and self.lead["set_aside"] else "new"

    @property
    def snapshot(self) -> dict[str, Any]:
        """The evidence as it stands, to keep with a decision."""
        return {
            "dataset": self.dataset.name,
            "data_hash": self.dataset.version,
            "rank": self.lead and int(self.lead["rank"]),
            "at_risk": self.lead and float(self.lead["at_risk"]),
            "findings": self.findings[["kind", "strength", "dollars", "sentence"]].to_dict("records"),
        }

    @property
    def changed_since_decision(self) -> str:
        """A warning where the last decision was made on another file, or on less evidence."""
        if not self.history:
            return ""
        then = self.history[-1].decision.evidence
        seen = {finding["kind"] for finding in then.get("findings", [])}
        new = [KINDS[kind].label.lower() for kind in self.findings.kind.unique() if kind not in seen]
        other_file = then.get("data_hash", self.dataset.version) != self.dataset.version
        sentences = [
            f"This was decided on another file, {then.get('dataset')}." if other_file else "",
            f"New evidence since the decision: {listing(new)}." if new else "",
        ]
        return " ".join(filter(None, sentences))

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
            """
            select code, min(description) as description, sum(services) as services, count(*) as lines,
                round(sum(paid), 2) as amount, amount / nullif(sum(amount) over (), 0) as share
            from t where provider_id = ? and denied is not true group by code
            qualify code is not null order by amount desc, lines desc, code""",
            [self.provider_id],
        )

    def trend(self, kind: str | None = None) -> pd.DataFrame:
        """Paid by month, or by year where there are no dates, and the part that findings of a kind, or any, mark."""
        period = "date_trunc('month', service_date)" if self.dataset.has("service_date") else "make_date(year, 1, 1)"
        return self._lines(
            f"""
            select {period} as period, round(sum(paid), 2) as paid,
                round(coalesce(sum(paid) filter (list_has_any(kinds, $2)), 0), 2) as marked
            from {MARKED_LINES} and period is not null and paid is not null and denied is not true
            group by period order by period""",
            [kind] if kind else list(KINDS),
        )

    def rows(self, kind: str | None = None, code: str | None = None, limit: int | None = None) -> pd.DataFrame:
        """The source rows: all of them, those that findings of a kind mark, or those of a code."""
        return self._lines(
            f"""
            select t.*, detail, count(*) over () as matching from {MARKED_LINES}
                and ($2::text is null or list_contains(kinds, $2)) and ($3::text is null or code = $3)
            order by service_date, line_id
            {f"limit {limit:d}" if limit else ""}""",
            kind,
            code,
        )

    def marked_kinds(self) -> list[str]:
        """The kinds of finding that rest on particular rows."""
        marked = self.queue.evidence.marks.query(
            "select distinct kind from t where provider_id = ?", [self.provider_id]
        )
        return [kind for kind in self.findings.kind.unique() if kind in set(marked.kind)]

    def _lines(self, sql: str, *values: object) -> pd.DataFrame:
        return self.dataset.lines.query(sql, [self.provider_id, *values], marks=self.queue.evidence.marks)


def profile_of(dataset: Dataset, provider_id: str) -> dict[str, Any]:
    dataset.require("A provider's case", "provider_id")
    profile = views.providers(dataset).where(provider_id=provider_id)
    if profile.empty:
        raise InputError(f"No provider in this dataset has the id {provider_id}.")
    return profile.iloc[0].dropna().to_dict()
