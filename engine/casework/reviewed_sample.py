"""A reviewed sample: checked against its draw, and appraised as an audit or a survey."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from engine.core.words import dollars, listing
from engine.data import read_column
from engine.errors import InputError
from engine.sampling.appraisal import Appraisal, Terms, appraise, overpayments
from engine.sampling.blanks import OUT_OF_SCOPE
from engine.sampling.breakdown import Breakdown, breakdown
from engine.sampling.columns import is_numeric, labels, require
from engine.sampling.estimates import Estimator, Values
from engine.sampling.manifest import DESIGN_COLUMNS, Manifest
from engine.sampling.programmes import OURS, Programme
from engine.sampling.projection import HALF_A_CENT, Projection
from engine.sampling.review import (
    BOOKKEEPING,
    cell_texts,
    changes_between,
    check_against,
    check_amounts,
    check_sample,
    marked_missing,
    results_of,
)
from engine.sampling.sample_designs import SampleDesign, sample_design, sample_design_of
from engine.sampling.subgroups import MOST_SUBGROUPS, groupings
from engine.sampling.survey import Survey, appraise_survey
from engine.sampling.weights import final_weights


@dataclass(frozen=True)
class Review:
    rows: pd.DataFrame  # indexed by each row's number in its file
    manifest: Manifest | None
    earlier: tuple[pd.DataFrame, ...] = ()  # the reviews of this sample so far, oldest first
    recorded: Projection | None = None  # for the last of those
    programme: Programme | None = None  # in place of the manifest's
    universe_paid: float | None = None  # where no manifest says

    def __post_init__(self) -> None:
        check_sample(self.rows)
        if self.manifest:
            check_against(self.rows, self.manifest)

    @property
    def is_audit(self) -> bool:
        return "audited" in self.rows or bool(self.manifest and self.manifest.recipe.audit)

    @property
    def sample_design(self) -> SampleDesign:
        return sample_design(self.manifest.recipe) if self.manifest else sample_design_of(self.rows.columns)

    @property
    def questions(self) -> list[str]:
        """The columns that could be a survey's outcome or subgroups: what came back first, then the frame's own."""
        known = self.manifest.items[0].details if self.manifest else {}
        filled = [name for name in self.rows if name not in BOOKKEEPING and self.rows[name].notna().any()]
        return sorted(filled, key=lambda name: (name in known, name != "outcome"))

    @property
    def is_filled(self) -> bool:
        """Whether anything came back that the workbook did not go out with."""
        if self.manifest is None:
            return bool(self.questions)
        sent = self._sent
        overwritten = (cell_texts(self.rows[name]) != cell_texts(sent[name]) for name in self.questions)
        return any(name not in sent for name in self.questions) or any(cells.mean() > 0.5 for cells in overwritten)

    @property
    def changes(self) -> pd.DataFrame:
        """`id, column, before, now` for each result that differs from the last review's."""
        sent = self.manifest.items[0].details if self.manifest and self.is_audit else ()
        return changes_between(self.earlier[-1] if self.earlier else self.rows, self.rows, ignoring=sent)

    @property
    def results(self) -> pd.DataFrame:
        return results_of(self.rows)

    @cached_property
    def terms(self) -> Terms:
        earlier = [self._aligned(rows) for rows in self.earlier if {"paid", "audited"} <= set(rows)]
        if self.manifest is None:
            return Terms(programme=self.programme or OURS, universe_paid=self.universe_paid, earlier=earlier)
        recipe, known_paid = self.manifest.recipe, self.manifest.known_paid
        paid = round(sum(known_paid.values()), 2) if known_paid else self.universe_paid
        if paid and self.universe_paid is not None and not abs(paid - self.universe_paid) <= HALF_A_CENT:
            raise InputError(f"This sample's manifest says that its universe was paid {dollars(paid, cents=True)}.")
        return Terms(recipe.unit, self.programme or recipe.programme, known_paid, paid, earlier, self.recorded)

    @property
    def amounts(self) -> pd.DataFrame:
        """The rows, once they are shown to be an audit's, whole and possible."""
        if lacking := [name for name in ("paid", "audited") if name not in self.rows]:
            raise InputError(
                f"The sample has no column named {listing(lacking, 'or')}. If it goes by another name, rename it or "
                f"give --column {lacking[0]}=NAME. For a survey, name the column to estimate with --outcome."
            )
        check_amounts(self.rows)
        return self.rows.assign(missing_record=marked_missing(self.rows))

    def audit(self) -> Appraisal:
        rows = self.amounts
        return appraise(rows, self.terms, self._estimator(rows))

    def survey(self, outcome: str, by: str | None = None, blank_means: str = "auto") -> Survey:
        require(self.rows, [outcome])
        rows, sent = self._with_details.assign(**{outcome: self._answers(outcome)}), self._sent.columns
        estimator = self._estimator(self.rows.drop(columns=[name for name in (outcome, by) if name == "weight"]))
        came_back = [name for name in (*self.questions, "note") if name not in sent]
        return appraise_survey(
            rows, outcome, by, self.terms.unit if self.manifest else "unit", estimator, blank_means, came_back
        )

    @property
    def groupings(self) -> list[str]:
        """What results can be shown by: an audit's reason, a code or year, then any column with few values."""
        rows = self._results_in_full if self.is_audit else self._with_details
        unfit = {*BOOKKEEPING, "paid", "audited", "overpayment", "codes", "patient"} - {"stratum", "psu"}
        few = [
            name
            for name in rows
            if name not in unfit and 1 < labels(rows[name]).nunique() <= min(MOST_SUBGROUPS, len(rows) / 2)
        ]
        return list(dict.fromkeys([*(["reason"] if self.is_audit else []), *groupings(rows), *few, "stratum"]))

    def breakdown(self, by: str) -> Breakdown:
        return breakdown(self._results_in_full, self._estimator(self.rows), by)

    @property
    def weights(self) -> pd.DataFrame:
        """An audit's. A survey's depend on who answered, so they come with its outcome."""
        results = {name: self.results[name] for name in ("paid", "audited", "overpayment")}
        return final_weights(self.rows, self._estimator(self.rows), **results)

    def _estimator(self, rows: pd.DataFrame) -> Estimator:
        """A manifest, where there is one, says how the rows were drawn, whatever their own columns do."""
        if self.manifest:
            rows = rows.drop(columns=list(DESIGN_COLUMNS), errors="ignore")
            drawn = self.manifest.rows().set_index("id").filter(DESIGN_COLUMNS).drop(columns="weight")
            rows = rows.join(drawn, on="id")
        return self.sample_design.appraise(rows)

    @property
    def _sent(self) -> pd.DataFrame:
        """What the workbook went out with, for each of these rows."""
        if self.manifest is None:
            return pd.DataFrame(index=self.rows.index)
        sent = pd.DataFrame.from_dict({item.id: item.details for item in self.manifest.items}, orient="index")
        return sent.reindex(self.rows["id"]).set_axis(self.rows.index)

    @property
    def _with_details(self) -> pd.DataFrame:
        return self.rows.assign(**{name: cells for name, cells in self._sent.items() if name not in self.rows})

    @property
    def _results_in_full(self) -> pd.DataFrame:
        return self._with_details.assign(**self.results[["overpayment", "reason", "corrected_code"]])

    def _answers(self, outcome: str) -> pd.Series:
        """One slip such as "19x5" must not turn a column of figures into a set of categories."""
        column = self.rows[outcome]
        marked = labels(column).str.casefold().isin(OUT_OF_SCOPE)
        others = labels(column[~marked].dropna()).str.replace(r"[$,]", "", regex=True)
        if is_numeric(column) or not pd.to_numeric(others, errors="coerce").notna().mean() > 0.5:
            return column
        rows = column.mask(marked).to_frame()
        rows.attrs["rows"] = tuple(rows.index)
        figures = pd.Series(read_column(rows, outcome, "number", "The sample").to_numpy(), column.index)
        return labels(figures).mask(marked, column) if marked.any() else figures

    def _aligned(self, earlier: pd.DataFrame) -> Values:
        """An earlier review's overpayments in the order of these rows: by id or, failing that, by place."""
        if all("id" in rows and rows["id"].is_unique for rows in (earlier, self.rows)):
            if not earlier["id"].isin(self.rows["id"]).any():
                raise InputError("The earlier review has no unit in common with this one.")
            return overpayments(earlier.set_index("id").reindex(self.rows["id"]))
        same = ["stratum", "stratum_size", "paid"]
        if earlier[same].to_numpy().tolist() != self.rows[same].to_numpy().tolist():
            raise InputError("Without ids, two reviews of one sample must have the same rows in the same order.")
        return overpayments(earlier)
