"""A dataset's rings: ranked, with their members, their dollars and the signs of an innocent explanation."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

import pandas as pd

from engine.analyses import coclusters
from engine.coclustering.matrix import LinkMatrix
from engine.coclustering.rings import tables
from engine.coclustering.rings.chance import MOST_PROVIDERS
from engine.coclustering.rings.find import Ring, find_rings, same_ring
from engine.coclustering.rings.signs import FACILITY, ORGANISATION, Sign, signs
from engine.coclustering.settings import Settings
from engine.core import words
from engine.core.cache import analysis
from engine.core.runner import Runner
from engine.data import Dataset, views
from engine.errors import InputError

RING_COLUMNS = ["ring", "key", "providers", "beneficiaries", "at_least", "shared", "expected", "evidence", "paid"]
RING_COLUMNS += ["sentence", "one_organisation", "in_facility", "signs"]
MEMBER_COLUMNS = ["ring", "role", "id", "probability", "links", "all_patients", "paid"]
ABOUT_PROVIDERS = ["provider_id", "name", "specialty", "city", "state", "zip", "billing_id"]
VISITS = """select distinct ring, provider_id, beneficiary_id, service_date, place_of_service from t
    join (select ring, id as provider_id from members where role = 'provider') using (provider_id)
    join (select ring, id as beneficiary_id from members where role = 'beneficiary') using (ring, beneficiary_id)
    where ($1::date is null or service_date >= $1) and ($2::date is null or service_date <= $2)"""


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


@analysis("Looking for rings")
def rings(dataset: Dataset, settings: RingSettings, runner: Runner) -> RingReport:
    from engine.coclustering.fit import best_clusters  # numba is slow to import, and a cached page does not need it

    dataset.require("Finding rings", "provider_id", "beneficiary_id")
    model_settings = Settings(seed=settings.seed, start=settings.start, end=settings.end)
    matrix = coclusters.matrix_of(dataset, model_settings)
    provider_cluster, beneficiary_cluster = best_clusters(matrix, settings.seed, runner)
    search = find_rings(matrix.links, provider_cluster, beneficiary_cluster, runner)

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
    """The later period's rings, with a column `new` for those that the earlier period did not show."""
    dataset.require("Comparing periods", "service_date")
    first, last = coclusters.period_of(dataset) or (periods.split, periods.split)
    if not first < periods.split <= last:
        raise InputError(f"Two periods need claims both before {periods.split} and from that day on.")
    earlier = rings(dataset, RingSettings(periods.seed, end=periods.split - timedelta(days=1)), runner)
    later = rings(dataset, RingSettings(periods.seed, start=periods.split), runner)
    before, after = ([set(report.provider_ids(ring)) for ring in report.rings["ring"]] for report in (earlier, later))
    new = [not any(same_ring(ring, old) for old in before) for ring in after]
    gone = sum(not any(same_ring(ring, old) for ring in after) for old in before)
    note = f"The earlier period shows {words.plural(len(before), 'ring')}, of which the later no longer shows {gone}."
    note += " A short period can hide a ring. Rings are numbered afresh here, and figures are for the later period."
    return replace(later, rings=later.rings.assign(new=pd.Series(new, dtype=bool)), notes=(note, *later.notes))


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
        list(signs(about.loc[matrix.providers[found[number - 1].providers]], own))
        for number, own in visits.astype({"place_of_service": "str"}).groupby("ring")
    ]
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
    """By evidence, but with a facility's team below strangers, and one organisation's staff below both."""
    order = report.rings.sort_values(["one_organisation", "in_facility", "ring"])["ring"]
    rank = {number: position for position, number in enumerate(order, 1)}

    def renumbered(table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(ring=table["ring"].map(rank)).sort_values("ring", kind="stable", ignore_index=True)

    return replace(
        report,
        rings=renumbered(report.rings),
        members=renumbered(report.members),
        signs=renumbered(report.signs),
        cells=renumbered(report.cells),
    )
