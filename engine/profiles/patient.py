"""One patient's lines across all providers: services, stays, diagnoses and death."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import pandas as pd

from engine.checks import all_checks
from engine.checks.after_death import gives_only_month_of_death
from engine.checks.shared.findings import PROVIDER, Evidence
from engine.core.days import IN_STAY, last_day
from engine.core.table import Table, total
from engine.core.words import day, dollars, listing, plural
from engine.data import Dataset
from engine.errors import InputError
from engine.explore.columns import DATES
from engine.explore.names import with_providers

MOST_NAMED = 6
LINES = f"""
select *, coalesce({", ".join(DATES)}) as day, {IN_STAY} as in_stay, {last_day("day")} as last_day
from t where beneficiary_id = ? order by day, line_id"""
STAYS = f"""
select provider_id, provider, coalesce(claim_type, 'inpatient') as kind, coalesce(admission_date, day) as first_day,
    max(coalesce(discharge_date, last_day)) as last_day, {total("paid")} as paid
from t where in_stay and day is not null group by all order by first_day, provider_id"""
DIAGNOSES = """
select one as diagnosis, min(day) as first_day, max(day) as last_day, count(distinct provider_id) as providers,
    count(*) as lines
from (select *, unnest(list_distinct(string_split(diagnosis::varchar, ' '))) as one from t)
group by one order by first_day, lines desc, one"""
PROVIDERS = f"""
select provider_id, min(provider) as provider, max(specialty) as specialty, min(day) as first_day,
    max(last_day) as last_day, count(*) as lines, {total("paid")} as paid,
    string_agg(distinct code::varchar, ', ' order by code::varchar) as codes
from t where provider_id is not null group by provider_id order by min(day), provider_id"""
MARKS = """
select line_id, string_agg(distinct detail, '; ' order by detail) as detail, list(distinct "check") as checks
from t semi join own using (line_id) where subject = ? group by line_id"""


@dataclass(frozen=True)
class Story:
    dataset: Dataset
    patient_id: str
    # The columns of `Dataset.lines`, with its `provider`'s name, its `day` and `last_day`, whether it is `in_stay`,
    # and the `checks` and `detail` of any findings on providers that mark it.
    lines: pd.DataFrame

    @classmethod
    def open(cls, dataset: Dataset, patient_id: str, evidence: Evidence | None = None) -> "Story":
        dataset.require("A patient's page", "beneficiary_id")
        if (lines := dataset.lines.query(LINES, [patient_id])).empty:
            raise InputError("No line in this version of the data is that patient's.")
        marks = (evidence or Evidence()).marks.query(MARKS, [PROVIDER], own=lines[["line_id"]])
        return cls(dataset, patient_id, with_providers(dataset, lines).merge(marks, on="line_id", how="left"))

    @cached_property
    def death(self) -> pd.Timestamp | None:
        """Where the files give only the month, its last day."""
        if pd.isna(recorded := self.lines.death_date.max()):
            return None
        return recorded + pd.offsets.MonthEnd() if gives_only_month_of_death(self.dataset) else recorded

    @cached_property
    def stays(self) -> pd.DataFrame:
        return self._query(STAYS)

    @cached_property
    def diagnoses(self) -> pd.DataFrame:
        return self._query(DIAGNOSES)

    @property
    def finding(self) -> str:
        lines = self.lines
        care = f"{plural(len(lines), 'line')} from {plural(lines.provider_id.nunique(), 'provider')}"
        if lines.day.notna().any():
            care += f", {' to '.join(dict.fromkeys(map(day, (lines.day.min(), lines.last_day.max()))))}"
        sentences = [f"{dollars(lines.paid.sum())} was paid on {care}." if lines.paid.notna().any() else f"{care}."]
        if len(self.stays):
            sentences.append(f"The patient had {plural(len(self.stays), 'stay')}.")
        if self.death:
            later = int((lines.service_date > self.death).sum())
            after = f", and {plural(later, 'line is', 'lines are')} dated after it" if later else ""
            if gives_only_month_of_death(self.dataset):
                sentences.append(f"The files give only the month of death, {self.death:%B %Y}{after}.")
            else:
                sentences.append(f"The date of death is {day(self.death)}{after}.")
        if marked := lines.checks.dropna().tolist():
            labels = listing(sorted({all_checks()[name].label.lower() for names in marked for name in names}))
            sentences.append(f"Findings on providers mark {plural(len(marked), 'line')}: {labels}.")
        return " ".join(sentences)

    @property
    def has_days(self) -> bool:
        """False where lines are dated only by their month, or not at all."""
        return bool(self.lines[["service_date", "admission_date"]].notna().any(axis=None))

    def cautions(self) -> Iterator[str]:
        if undated := self.lines.day.isna().sum():
            yield f"{plural(undated, 'line has', 'lines have')} no date, and so no place on a timeline."
        if not self.dataset.has("death_date"):
            yield "The files hold no dates of death."

    def weeks(self) -> list[date]:
        """The Monday of each week in which a line starts."""
        return sorted(set(map(monday_of, self.lines.day.dropna())))

    def lines_in(self, week: date | None) -> pd.DataFrame:
        """Those that touch the week from this Monday, a stay that began earlier too. With no week, all."""
        if week is None:
            return self.lines
        monday = pd.Timestamp(week)
        return self.lines[(self.lines.day <= monday + timedelta(6)) & (self.lines.last_day >= monday)]

    def providers(self, week: date | None = None) -> pd.DataFrame:
        return self._query(PROVIDERS, week)

    def week_in_words(self, week: date) -> str:
        names = self.providers(week).provider.tolist()
        who = plural(len(names), "provider")
        named = f": {listing(names)}" if 0 < len(names) <= MOST_NAMED else ""
        return f"In the week of {day(week)}, {who} billed for this patient{named}".rstrip(".") + "."

    def _query(self, sql: str, week: date | None = None) -> pd.DataFrame:
        text = dict.fromkeys(["provider_id", "provider", "claim_type", "specialty", "code", "diagnosis"], "str")
        return Table(self.lines_in(week).drop(columns="checks").astype(text)).query(sql)


def monday_of(when: date) -> date:
    return pd.Timestamp(when).date() - timedelta(when.weekday())
