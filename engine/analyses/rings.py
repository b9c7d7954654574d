"""A dataset's rings: ranked, with their members, their dollars and the signs of an innocent explanation."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import count
from typing import Any

import pandas as pd

from engine.analyses import coclusters
from engine.coclustering.matrix import LinkMatrix
from engine.coclustering.rings import tables
from engine.coclustering.rings.days import meetings_of
from engine.coclustering.rings.find import Ring, find_rings, same_ring
from engine.coclustering.rings.null_model import MOST_PROVIDERS
from engine.coclustering.rings.signs import FACILITY, ORGANISATION, Sign, referrers, signs
from engine.coclustering.settings import Settings
from engine.core import words
from engine.core.cache import analysis
from engine.core.runner import Runner
from engine.data import Dataset, views
from engine.errors import InputError

RING_COLUMNS = ["ring", "key", "providers", "beneficiaries", "at_least", "shared", "expected", "evidence", "paid"]
RING_COLUMNS += ["sentence", "one_organisation", "in_facility", "same_day_team", "local_team", "signs"]
MEMBER_COLUMNS = ["ring", "role", "id", "probability", "links", "all_patients", "paid"]
BY_RING = ("rings", "members", "signs", "cells")
ABOUT_PROVIDERS = ["provider_id", "name", "specialty", "city", "state", "zip", "billing_id"]
IN_PERIOD = "($1::date is null or service_date >= $1) and ($2::date is null or service_date <= $2)"
MEETINGS = f"""
with visits as not materialized (
    select provider_id, beneficiary_id, service_date, hash(beneficiary_id, service_date) as patients_day from t
    where {IN_PERIOD} and provider_id is not null and beneficiary_id is not null and service_date is not null
), shared as (select patients_day from visits group by 1 having min(hash(provider_id)) < max(hash(provider_id)))
select distinct provider_id, beneficiary_id, service_date from visits semi join shared using (patients_day)"""
# A provider who names itself has not been sent anyone.
REFERRERS = f"""
with seen as (
    select distinct ring, beneficiary_id, nullif(referring_id, provider_id) as referring_id,
        listed is not null as listed
    from t join (select ring, id as provider_id from members where role = 'provider') using (provider_id)
    left join (select ring, id as beneficiary_id, true as listed from members where role = 'beneficiary')
        using (ring, beneficiary_id)
    where {IN_PERIOD}
), others as (
    select ring, nullif(count(distinct beneficiary_id) filter (not listed), 0) as others from seen group by ring
)
select ring, referring_id, name, count(*) filter (listed) as patients,
    count(beneficiary_id) filter (not listed) / any_value(others) as usual
from seen join others using (ring) left join (select provider_id as referring_id, name from people) using (referring_id)
where referring_id is not null group by ring, referring_id, name having patients > 0
order by ring, patients desc, referring_id"""
VISITS = f"""select distinct ring, provider_id, beneficiary_id, service_date, place_of_service from t
    join (select ring, id as provider_id from members where role = 'provider') using (provider_id)
    join (select ring, id as beneficiary_id from members where role = 'beneficiary') using (ring, beneficiary_id)
    where {IN_PERIOD}"""


@dataclass(frozen=True)
class RingSettings:
    seed: int = 0
    start: date | None = None  # the period whose claims are used
    end: date | None = None


@dataclass(frozen=True)
class RingReport:
    """Every table but `providers` has a `ring` column: 1 is the strongest."""

    rings: pd.DataFrame
    members: pd.DataFrame
    providers: pd.DataFrame  # who the members are
    signs: pd.DataFrame  # topic, finding, innocent
    cells: pd.DataFrame  # of the pictures
    notes: tuple[str, ...]

    def provider_ids(self, ring: int) -> list[str]:
        return list(self.members.loc[(self.members["ring"] == ring) & (self.members["role"] == "provider"), "id"])

    @property
    def teams(self) -> pd.Series:
        """The groups that work in one place and on one day, which are shown and accused of nothing.

        Those in a facility are not among them: billing a whole ward in one round is a scheme of its own.
        """
        return self.rings["ring"][self.rings["local_team"].astype(bool) & ~self.rings["in_facility"].astype(bool)]

    @property
    def groups(self) -> dict[int, set[str]]:
        return {ring: set(self.provider_ids(ring)) for ring in self.rings["ring"]}


@analysis("Looking for rings")
def rings(dataset: Dataset, settings: RingSettings, runner: Runner) -> RingReport:
    from engine.coclustering.fit import best_clusters  # numba is slow to import, and a cached page does not need it

    dataset.require("Finding rings", "provider_id", "beneficiary_id")
    model_settings = Settings(seed=settings.seed, start=settings.start, end=settings.end)
    matrix = coclusters.matrix_of(dataset, model_settings)
    provider_cluster, beneficiary_cluster = best_clusters(matrix, settings.seed, runner)
    meetings = None
    if dataset.has("service_date"):
        meetings = meetings_of(dataset.lines.query(MEETINGS, [settings.start, settings.end]), matrix)
    search = find_rings(matrix.links, provider_cluster, beneficiary_cluster, runner, meetings)

    notes = []
    if search.placeholders:
        notes.append(
            f"Left out: {words.plural(search.placeholders, 'patient id')} with more than {MOST_PROVIDERS} providers. "
            "Such an id is usually a placeholder."
        )
    if not search.rings:
        columns = RING_COLUMNS, MEMBER_COLUMNS, ABOUT_PROVIDERS, ["ring", *Sign._fields], ["ring"]
        summary, members, providers, found_signs, cells = (pd.DataFrame(columns=names) for names in columns)
        return RingReport(summary, members, providers, found_signs, cells, tuple(notes))
    if not dataset.has("billing_id"):
        notes.append("This file names no billing organisation, so a group practice cannot be told from strangers.")
    if not (dataset.has("city") or dataset.has("zip")):
        notes.append("This file has no addresses, so a small ring may just be the few providers of a remote place.")
    runner.report("Looking for innocent explanations")
    return _ranked(_report(dataset, settings, matrix, search.rings, tuple(notes)))


@dataclass(frozen=True)
class RingPeriods:
    split: date  # the first day of the later period
    seed: int = 0


@analysis("Comparing rings between the periods")
def new_rings(dataset: Dataset, periods: RingPeriods, runner: Runner) -> RingReport:
    """The rings, with a column `new` for those that the later period shows and the earlier does not.

    A ring keeps the number, patients and dollars that the whole file gives it. Searched alone, a period would draw
    up a slightly different list, which could even hold more dollars.
    """
    dataset.require("Comparing periods", "service_date")
    first, last = coclusters.period_of(dataset) or (periods.split, periods.split)
    if not first < periods.split <= last:
        raise InputError(f"Two periods need claims both before {periods.split} and from that day on.")
    earlier = rings(dataset, RingSettings(periods.seed, end=periods.split - timedelta(days=1)), runner)
    later = rings(dataset, RingSettings(periods.seed, start=periods.split), runner)
    report = rings(dataset, RingSettings(periods.seed), runner)
    before, after = earlier.groups.values(), later.groups.values()
    gone = sum(not _among(ring, after) for ring in before)
    note = f"The earlier period shows {words.plural(len(before), 'ring')}, of which the later no longer shows {gone}."
    note += " A short period can hide a ring. Figures are for the whole file"

    known = report.groups.values()
    if diluted := [number for number, ring in later.groups.items() if not _among(ring, known)]:
        numbers = dict(zip(diluted, count(len(known) + 1)))
        report = _joined(report, _renumbered(later, numbers))
        note += f", or for the later period where only that shows the ring (number {words.listing(numbers.values())})"
    new = [_among(ring, after) and not _among(ring, before) for ring in report.groups.values()]
    return replace(report, rings=report.rings.assign(new=pd.Series(new, dtype=bool)), notes=(f"{note}.", *report.notes))


def _among(ring: set[str], others: Iterable[set[str]]) -> bool:
    return any(same_ring(ring, other) for other in others)


def _report(
    dataset: Dataset, settings: RingSettings, matrix: LinkMatrix, found: tuple[Ring, ...], notes: tuple[str, ...]
) -> RingReport:
    members = _numbered([tables.members(matrix, ring) for ring in found])
    providers = (
        views.providers(dataset)
        .query(
            f"select {', '.join(ABOUT_PROVIDERS)} from t where provider_id in "
            "(select id from members where role = 'provider') order by provider_id",
            members=members,
        )
        .astype("str")
    )
    about = providers.set_index("provider_id")
    visits = dataset.lines.query(VISITS, [settings.start, settings.end], members=members)
    found_signs = [
        list(signs(about.loc[matrix.providers[found[number - 1].providers]], own, found[number - 1].team))
        for number, own in visits.astype({"place_of_service": "str"}).groupby("ring")
    ]
    if dataset.has("referring_id"):
        sent = dataset.lines.query(
            REFERRERS, [settings.start, settings.end], members=members, people=views.providers(dataset)
        )
        for number, (ring, own_signs) in enumerate(zip(found, found_signs, strict=True), 1):
            ids = pd.Index(matrix.providers[ring.providers])
            own_signs.append(referrers(sent[sent["ring"] == number], ids, len(ring.beneficiaries)))
    summaries = []
    for ring, own_signs in zip(found, found_signs, strict=True):
        innocent = {sign.topic: sign.finding for sign in own_signs if sign.innocent}
        explained = {"one_organisation": ORGANISATION in innocent, "in_facility": FACILITY in innocent}
        summaries.append(
            pd.DataFrame([tables.summary(matrix, ring) | explained | {"signs": " ".join(innocent.values())}])
        )
    return RingReport(
        rings=_numbered(summaries),
        members=members,
        providers=providers,
        signs=_numbered([pd.DataFrame(own, columns=Sign._fields) for own in found_signs]),
        cells=_numbered([tables.picture(matrix, ring) for ring in found]),
        notes=notes,
    )


def _numbered(frames: list[pd.DataFrame]) -> pd.DataFrame:
    numbers = range(1, len(frames) + 1)
    return pd.concat(frames, keys=numbers, names=["ring"]).reset_index("ring").reset_index(drop=True).infer_objects()


def _ranked(report: RingReport) -> RingReport:
    """By evidence, but with teams below strangers, and one organisation's staff below both."""
    order = report.rings.sort_values(["one_organisation", "in_facility", "same_day_team", "ring"])["ring"]
    return _renumbered(report, dict(zip(order, count(1))))


def _renumbered(report: RingReport, numbers: dict[int, int]) -> RingReport:
    """Only the rings in `numbers`, under their new ones."""

    def renumbered(table: pd.DataFrame) -> pd.DataFrame:
        kept = table[table["ring"].isin(numbers)]
        return kept.assign(ring=kept["ring"].map(numbers)).sort_values("ring", kind="stable", ignore_index=True)

    tables: dict[str, Any] = {name: renumbered(getattr(report, name)) for name in BY_RING}
    return replace(report, **tables)


def _joined(first: RingReport, second: RingReport) -> RingReport:
    if first.rings.empty:
        return second
    tables = {name: pd.concat([getattr(first, name), getattr(second, name)], ignore_index=True) for name in BY_RING}
    providers = pd.concat([first.providers, second.providers]).drop_duplicates("provider_id")
    return RingReport(**tables, providers=providers, notes=first.notes)
