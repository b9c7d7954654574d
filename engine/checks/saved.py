"""The lines of the views that an office has saved on Explore."""

from dataclasses import dataclass
from typing import Self

from engine.checks.shared.check import CannotRun, Check
from engine.checks.shared.findings import Evidence, combined, findings_table, marks_table
from engine.core.filters import IS_NOT, Filter
from engine.core.runner import Runner
from engine.core.table import Table, total
from engine.core.words import dollars, listing, plural
from engine.data import Dataset
from engine.errors import InputError
from engine.explore.columns import SOURCE_FILE
from engine.explore.names import paid_or_ordered
from engine.explore.saved import STRENGTHS, SavedCheck, files_lacking, saved_checks

PAID = "select line_id, provider_id, paid from chosen where provider_id is not null and paid <> 0"
BY_PROVIDER = f"""
select provider_id as id, count(*) as lines, {total("paid")} as dollars from t
group by provider_id having dollars > 0 order by id"""
MARKED = "select id, ? as key, line_id, provider_id, paid, ? as detail from t join found on id = provider_id"


@dataclass(frozen=True)
class Saved(Check):
    name = "saved"
    label = "This office's own checks"
    needs = ("paid",)
    strengths = (min(STRENGTHS.values()), max(STRENGTHS.values()))
    method = (
        "Every paid line that passes the filters of a view saved on Explore is counted, in each new version of the "
        "dataset. The strength is the one chosen when it was saved: nothing is compared with peers or with chance."
    )
    innocent = "The filters pick out a kind of line, and such a line may be proper. Read a few before going further."

    saved: tuple[SavedCheck, ...] = ()

    @classmethod
    def current(cls, dataset: Dataset, seed: int) -> Self:
        return cls(saved_checks(dataset))

    def find(self, dataset: Dataset, runner: Runner) -> Evidence:
        if not self.saved:
            raise CannotRun("None is in use. A view on Explore can be kept as one.")
        return combined(self._found_by(dataset, each) for each in self.saved)

    def inputs(self) -> str:
        return " ".join(f"“{each.name}”, as {each.grade.lower()} evidence." for each in self.saved)

    def _found_by(self, dataset: Dataset, check: SavedCheck) -> Evidence:
        try:
            words, unseen = check.selection.words(dataset, discreet=True), files_lacking(dataset, check.selection)
        except InputError as lack:
            return Evidence(notes=(f"“{check.name}” did not run. {lack}",))
        selection, notes = check.selection, []
        if unseen:
            selection = selection.where(Filter(SOURCE_FILE.name, unseen, IS_NOT))
            notes.append(f"“{check.name}” did not look at {listing(unseen)}, for lack of a column that it filters by.")
        lines = Table(selection.arrow(dataset, PAID))
        if (found := lines.query(BY_PROVIDER)).empty:
            return Evidence(notes=tuple(notes))
        verb = paid_or_ordered(dataset).capitalize()
        claims = [
            f"{verb} {dollars(row.dollars)} on {plural(row.lines, 'line')} under this office's check “{check.name}”."
            for row in found.itertuples()
        ]
        sentences = [f"{claim} Its filters: {words}." for claim in claims]
        found = found.assign(key=check.key, strength=STRENGTHS[check.grade], headline=claims, sentence=sentences)
        marks = lines.arrow(MARKED, [check.key, check.name], found=found[["id"]])
        return Evidence(findings_table(self.name, found, ["lines"]), marks_table(self.name, marks), tuple(notes))
