"""An audit as one story: a universe of a provider's claims, its samples and reviews, and the one figure they give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property

import pandas as pd

from engine.casework.audits import APPRAISAL, Sample, kept_frame, samples_in, samples_of, stored_manifest
from engine.casework.reviewed_sample import Review
from engine.casework.reviews import stored_review
from engine.core.records import Records
from engine.core.words import dollars, plural
from engine.data import Dataset
from engine.sampling.manifest import Manifest
from engine.sampling.programmes import Programme
from engine.sampling.projection import Projection
from engine.sampling.universe import Period, Universe

UNIT_COLUMNS = ["sample", "id", "stratum", "position", "patient", "first_date", "last_date", "codes", "paid"]
RESULT_COLUMNS = ["audited", "overpayment", "missing_record", "reason", "corrected_code", "note"]


@dataclass(frozen=True)
class AuditStage:
    """One sample of an audit."""

    records: Records
    sample: Sample
    manifest: Manifest

    @cached_property
    def review(self) -> Review | None:
        return stored_review(self.records, self.sample.key)

    @property
    def units(self) -> pd.DataFrame:
        """The sample and any spares that were reviewed, with their results."""
        drawn = pd.concat([self.manifest.rows(), self.manifest.rows(spares=True)]).assign(sample=self.sample.key)
        if self.manifest.recipe.unit == "patient":
            drawn["patient"] = drawn["id"]
        drawn = drawn.reindex(columns=UNIT_COLUMNS)
        if self.review is None:
            return drawn[: self.manifest.sample_size].reindex(columns=UNIT_COLUMNS + RESULT_COLUMNS)
        return drawn.merge(self.review.results[["id", *RESULT_COLUMNS]], on="id")


@dataclass(frozen=True)
class Audit:
    """The samples of one provider that share a unit, dates, codes and filters.

    The last sample to be drawn and reviewed stands for its frame. Units that earlier samples reviewed, and that
    this frame leaves out, are added as they were found.
    """

    records: Records
    stages: tuple[AuditStage, ...]  # oldest first

    @property
    def key(self) -> str:
        """Its first sample's, which never changes."""
        return self.stages[0].sample.key

    @property
    def samples(self) -> list[Sample]:
        return [stage.sample for stage in self.stages]

    @property
    def provider_id(self) -> str | None:
        return self.samples[0].provider_id

    @property
    def column(self) -> str:
        """The header under which its provider had that id. Empty where no record says."""
        return next((sample.column for sample in self.samples if sample.column), "")

    @property
    def reviewed(self) -> list[AuditStage]:
        return [stage for stage in self.stages if stage.review and stage.sample.appraisal]

    @property
    def leading(self) -> AuditStage:
        """The sample that the figure is extrapolated from or, before any review, the newest."""
        return (self.reviewed or self.stages)[-1]

    @property
    def universe(self) -> Universe:
        assert self.leading.manifest.recipe.universe
        return self.leading.manifest.recipe.universe

    @property
    def programme(self) -> Programme:
        return self.leading.manifest.recipe.programme

    @property
    def period(self) -> Period | None:
        """The first and last days of service. A sample of release 1.0 knows only the dates that were asked for."""
        if not (period := self.leading.manifest.period):
            start, end = self.universe.start, self.universe.end
            return Period(start, end) if start and end else None
        days = pd.concat([self.proven_apart["first_date"], self.proven_apart["last_date"]]).dropna()
        known = [period.first, period.last, *map(date.fromisoformat, days)]
        return Period(min(known), max(known))

    @property
    def size(self) -> int:
        return self.leading.manifest.universe_size + len(self.proven_apart)

    @property
    def paid(self) -> float:
        return round(sum(self.leading.manifest.known_paid.values()) + float(self.proven_apart["paid"].sum()), 2)

    @property
    def scope(self) -> str:
        """The universe in a few words: "400 claims for code 99215 from 2 January 2024 to 30 June 2024"."""
        codes = f" for code {' or '.join(self.universe.codes)}" if self.universe.codes else ""
        dates = self.period.during if self.period else self.universe.dates
        return " ".join(filter(None, [f"{plural(self.size, self.universe.unit)}{codes}", dates, self.universe.view]))

    @cached_property
    def units(self) -> pd.DataFrame:
        """Each sampled unit once: `UNIT_COLUMNS`, then `RESULT_COLUMNS`, which are blank until it is reviewed."""
        waiting = [stage for stage in self.stages if not stage.review]
        units = pd.concat([stage.units for stage in (*waiting, *self.reviewed)], ignore_index=True)
        return units.drop_duplicates("id", keep="last").sort_values(["stratum", "position"], ignore_index=True)

    @property
    def results(self) -> pd.DataFrame:
        return self.units[self.units["audited"].notna()]

    @cached_property
    def frame(self) -> pd.DataFrame | None:
        """The leading sample's: `id, stratum, position, paid`. An export of release 1.0 held none."""
        return kept_frame(self.records, self.leading.manifest)

    @cached_property
    def proven_apart(self) -> pd.DataFrame:
        """The results of earlier samples for units outside the leading sample's frame."""
        earlier = self.results[self.results["sample"] != self.leading.sample.key]
        if earlier.empty or self.frame is None:
            return earlier[earlier["id"].isin(self.universe.audited.get(self.universe.unit, ()))]
        return earlier[~earlier["id"].isin(self.frame["id"])]

    @cached_property
    def projection(self) -> Projection | None:
        """For the whole universe. None until a sample is reviewed."""
        if (recorded := self.leading.sample.appraisal) is None or len(self.reviewed) == 1:
            return recorded
        return with_results(recorded, self.proven_apart).with_proven(self.results["overpayment"].to_numpy(float))

    @property
    def demand(self) -> float | None:
        """What may be asked back. None before a review, and under rules that only measure error."""
        return self.projection.demand if self.projection and self.programme.recovers else None

    @property
    def appraised(self) -> datetime | None:
        return max((sample.appraisal.when for sample in self.samples if sample.appraisal), default=None)

    @cached_property
    def first_appraised(self) -> str:
        """As the log writes a time. No appeal changes it. Empty before a review."""
        appraisals = [record for sample in self.samples for record in self.records.history(APPRAISAL, sample.key)]
        return min((record.at for record in appraisals), default="")

    @property
    def sentence(self) -> str:
        if self.projection:
            return self.projection.stated_of(self.scope)
        return f"A sample of {self.leading.manifest.sample_size:,} of the {self.scope} is waiting for its review."

    @property
    def story(self) -> str:
        """How several samples make one figure. Empty where there is one."""
        if len(self.reviewed) < 2:
            return ""
        apart, key = self.proven_apart, self.leading.sample.key
        story = f"This one figure covers {plural(len(self.reviewed), 'sample')}, so add nothing to it. "
        if self.projection and not self.projection.extrapolated:
            return f"{story}It rests on the {plural(len(self.results), self.universe.unit)} reviewed in them alone."
        if apart.empty:
            return f"{story}It comes from the last, {key}, which was drawn from the whole universe."
        return (
            f"{story}The {plural(len(apart), self.universe.unit)} reviewed earlier count as they were found, "
            f"{dollars(apart['overpayment'].sum(), cents=True)} net, and sample {key} stands for the rest."
        )


def audits_of(dataset: Dataset, provider_id: str) -> list[Audit]:
    """A provider's audits, newest first."""
    return audits_from(dataset.records, samples_of(dataset, provider_id))


def audit_of(records: Records, key: str) -> Audit | None:
    """The audit that one of a dataset's samples belongs to. A sample of a list belongs to none."""
    samples = samples_in(records)
    providers = [sample.provider_id for sample in samples if sample.key == key and sample.provider_id]
    audits = audits_from(records, [sample for sample in samples if sample.provider_id in providers])
    return next((audit for audit in audits if key in (sample.key for sample in audit.samples)), None)


def beside_earlier_audits(dataset: Dataset, universe: Universe) -> Iterator[str]:
    """What a new sample of this universe would mean for the figures that its provider already has."""
    reviewed = [audit for audit in audits_of(dataset, universe.provider_id) if audit.projection]
    for audit in reviewed:
        if audit.universe.scope == universe.scope:
            yield (
                f"A new sample continues the audit of the {audit.scope}. Once it is reviewed it gives that audit's "
                "one figure, in which the results so far still count."
            )
        elif audit.universe.may_overlap(universe):
            yield f"This may overlap the audit of the {audit.scope}. Their total will count no claim twice."


def with_results(projection: Projection, results: pd.DataFrame) -> Projection:
    paid, overpaid = results["paid"].to_numpy(float), results["overpayment"].to_numpy(float)
    return projection.with_reviewed(paid, overpaid, int(results["missing_record"].sum()))


def audits_from(records: Records, newest_first: Sequence[Sample]) -> list[Audit]:
    """The audits that these samples make up. One whose column is not on record goes with its provider's next."""
    by_scope: dict[object, list[AuditStage]] = {}
    columns: dict[str | None, str] = {}
    for sample in newest_first:
        if (manifest := stored_manifest(records, sample.key)) and manifest.recipe.universe:
            stage = AuditStage(records, sample, manifest)
            column = sample.column or columns.get(sample.provider_id, "")
            columns[sample.provider_id] = column
            by_scope.setdefault((column, manifest.recipe.universe.scope), []).insert(0, stage)
    return [Audit(records, tuple(stages)) for stages in by_scope.values()]
