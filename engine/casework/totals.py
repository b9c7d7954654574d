"""What several audits demand together, with no claim counted twice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from engine.analyses.samples import in_view
from engine.casework.audits import same_column
from engine.casework.demands import Audit, with_results
from engine.core.table import Table
from engine.core.words import dollars, plural
from engine.data import Dataset
from engine.data.identity import is_audited, role_under
from engine.errors import InputError
from engine.sampling.allocation import FEWEST
from engine.sampling.appraisal import appraise
from engine.sampling.universe import universe_lines

PLACED = ["id", "line", "claim_or_line"]


@dataclass(frozen=True)
class Contribution:
    """What one audit adds to a total."""

    audit: Audit
    demand: float
    shared: int  # its units that are counted under another audit instead


@dataclass(frozen=True)
class Total:
    parts: tuple[Contribution, ...]

    @property
    def demand(self) -> float:
        return round(sum(part.demand for part in self.parts), 2)

    @property
    def sentence(self) -> str:
        """Empty unless there are figures that a reader might add."""
        if len(self.parts) < 2:
            return ""
        total = f"Together, the {len(self.parts)} audits support a demand of {dollars(self.demand, cents=True)}."
        shared = [plural(part.shared, part.audit.universe.unit) for part in self.parts if part.shared]
        if not shared:
            return f"{total} No claim is in two of them."
        return f"{total} Do not add their own figures: they overlap in {' and '.join(shared)}, counted here once."


def total_of(
    dataset: Dataset | None, audits: Sequence[Audit], precedence: Callable[[Audit], tuple] = lambda _: ()
) -> Total:
    """Of any of a dataset's audits, whoever their providers. Those with nothing to demand yet are passed over.

    Shared units count under the audit that comes first by `precedence`, and then under the one that reviewed more.
    That does not depend on the results, so no appeal moves them. `dataset` is None where its claims are not here.
    """
    demanding = [audit for audit in audits if audit.demand is not None]
    if len(demanding) > 1:  # Counting an audit's results is slow.
        demanding.sort(key=lambda audit: (precedence(audit), -len(audit.results), audit.samples[0].when))
    parts = []
    for place, audit in enumerate(demanding):
        rivals = [other for other in demanding[:place] if _may_overlap(audit, other)]
        parts.append(_part(dataset, audit, rivals))
    return Total(tuple(parts))


def _may_overlap(audit: Audit, other: Audit) -> bool:
    """Ids from two columns tell nothing: a biller's claims are also its doctors'."""
    if same_column(audit.column, other.column):
        return audit.universe.may_overlap(other.universe)
    return audit.universe.may_overlap(replace(other.universe, provider_id=audit.universe.provider_id))


def _part(dataset: Dataset | None, audit: Audit, rivals: Sequence[Audit]) -> Contribution:
    assert audit.demand is not None
    if not rivals:
        return Contribution(audit, audit.demand, 0)
    if any(each.frame is None for each in (audit, *rivals)):
        return Contribution(audit, 0.0, audit.size)
    shared = set().union(*(_shared_ids(dataset, audit, rival) for rival in rivals))
    return Contribution(
        audit, min(_demand_without(audit, shared), audit.demand) if shared else audit.demand, len(shared)
    )


def _shared_ids(dataset: Dataset | None, audit: Audit, rival: Audit) -> set[str]:
    """The audit's units with a line in the rival's universe. One that today's data cannot place is taken to be."""
    own, theirs = _lines(dataset, audit), _lines(dataset, rival)
    # A line's name holds among one provider's lines only, so across columns the whole claim is taken to be shared.
    name = "line" if same_column(audit.column, rival.column) else "claim_or_line"
    shared = set(own.loc[own[name].isin(theirs[name].dropna()), "id"])
    if audit.universe.unit != rival.universe.unit:
        return shared | set(own.loc[own["line"].isna(), "id"])
    in_both = set(own["id"]) & set(theirs["id"])
    unplaced = pd.concat([own, theirs]).query("line.isna()")["id"]
    return shared | (in_both & set(unplaced))


def _lines(dataset: Dataset | None, audit: Audit) -> pd.DataFrame:
    """`PLACED` for each line of the audit's units in today's data. A unit that has none has a blank `line`."""
    assert audit.frame is not None
    found = [pd.DataFrame(columns=PLACED, dtype="str")]
    own = _as_audited(dataset, audit)
    for stage in audit.reviewed if own else ():
        ids = audit.frame["id"] if stage is audit.leading else stage.units["id"]
        universe = stage.manifest.recipe.universe
        assert dataset and own and universe
        if not is_audited(dataset, audit.column):  # Its filters may mean something else now, so take whole units.
            universe = replace(universe, filters=())
        try:
            lines = universe_lines(own, universe, unpaid=True, in_view=in_view(dataset, universe))
        except InputError:
            continue
        lines["claim_or_line"] = lines["claim_id"].astype("str").fillna(lines["line"])
        found.append(lines.loc[lines["left_out"].isna() & lines["id"].isin(ids), PLACED])
    units = pd.concat([audit.frame[["id"]], audit.proven_apart[["id"]]])
    return units.merge(pd.concat(found), on="id", how="left")


def _as_audited(dataset: Dataset | None, audit: Audit) -> Table | None:
    """Its provider's lines, even if another column is audited today."""
    if not (dataset and (role := role_under(dataset, audit.column))):
        return None
    sql = f"select * replace ({role} as provider_id) from t where {role} = ?"
    return Table(dataset.lines.arrow(sql, [audit.universe.provider_id]))


def _demand_without(audit: Audit, shared: set[str]) -> float:
    """The sampled units outside `shared` are a random sample of all that are outside it, stratum by stratum."""
    review = audit.leading.review
    assert review and audit.frame is not None
    frame = audit.frame[~audit.frame["id"].isin(shared)]
    apart = audit.proven_apart[~audit.proven_apart["id"].isin(shared)]
    kept = ~review.rows["id"].isin(shared).to_numpy()
    if not kept.any():
        return max(round(float(audit.programme.counted(apart["overpayment"].to_numpy(float)).sum()), 2), 0.0)
    rows = review.rows[kept].drop(columns="missing_record", errors="ignore")
    sizes = rows["stratum"].map(frame["stratum"].astype("str").value_counts())
    reviewed = rows.groupby("stratum")["id"].transform("size")
    rows = rows.assign(stratum_size=sizes.where(reviewed >= FEWEST, reviewed))  # One result stands only for itself.
    terms = replace(
        review.terms,
        known_paid={},
        universe_paid=round(float(frame["paid"].sum()), 2),
        earlier=[overpaid[kept] for overpaid in review.terms.earlier],
        recorded=None,
    )
    return with_results(appraise(rows, terms).projection, apart).demand
