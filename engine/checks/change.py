"""A lasting move to the best-paid levels of a visit."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from engine.analyses.outliers import default_settings
from engine.checks.shared.check import CannotRun, threshold
from engine.checks.shared.findings import Evidence, Finding
from engine.checks.shared.peer_groups import peer_groups
from engine.checks.shared.scan import Scan, by_month, months_covered, over_paid_lines
from engine.checks.shared.services import codes, month_start, months
from engine.checks.shared.split import FEWEST_BILLERS, MONTHS_AFTER, MONTHS_BEFORE, BeforeAndAfter
from engine.core.words import count, listing, percent
from engine.data import Dataset
from engine.figures.schemes import share_by_month
from engine.outliers.families import Family, family_of, read_families

SUSPECT_Z = 3  # A provider who moved this much is kept out of its peers' trend.

VISITS = """
select provider_id, peer_group, month, sum(services) as visits, sum(if(list_contains($2, code), services, 0)) as top
from t join peer_groups using (provider_id) where list_contains($1, code) and month is not null group by all"""
# One patient's visits tend to have one level, so they tell less than as many patients' would. Summary rows have no
# patients, and there it is one month's visits that go together. Only the top levels' higher price is in question.
DISPERSION_AND_PRICE = """
with clusters as (
    select provider_id, key, month >= first as later, sum(services) as visits, sum(paid) as paid,
        sum(if(list_contains(top_codes, code), services, 0)) as top,
        sum(if(list_contains(top_codes, code), paid, 0)) as top_paid
    from paid_lines join episodes using (provider_id)
    where list_contains(level_codes, code) and month between first - 12 and last
    group by provider_id, key, later, coalesce(beneficiary_id, month::varchar)
), shares as (
    select *, sum(top) over side / sum(visits) over side as share from clusters
    window side as (partition by provider_id, key, later)
)
select provider_id, key, sum((top - visits * share) ** 2) / nullif(sum(visits * share * (1 - share)), 0) as dispersion,
    1 - sum(paid - top_paid) / sum(visits - top) / (sum(top_paid) / sum(top)) as markup
from shares group by all"""


@dataclass(frozen=True)
class Change(Scan):
    name = "change"
    label = "Move to higher levels"
    needs = ("paid", "code")
    strengths = (0.45, 0.92)
    fewest_months = MONTHS_BEFORE + MONTHS_AFTER
    in_question = "list_contains(top_codes, code)"
    figures = ("levels", "visits", "before", "after", "expected")
    method = (
        "For each kind of visit that has levels, the share at the top level, and at the top two, from some month to "
        "the file's end is set against the provider's previous twelve months, allowing for any move among its peers. "
        "Its dollars are the higher price of the extra top-level visits."
    )
    innocent = "Sicker patients, a new coder or record system that corrects earlier undercoding, or a new line of work."

    # Every month is tried as the start, for every provider.
    least_z: float = threshold(4.2, "Standard errors above the earlier share")
    # In a large practice a trifling drift is beyond chance.
    times_odds: float = threshold(2.0, "Times the earlier odds of a top level", least=1)
    # From one visit in a hundred to three is thrice the odds, and of no account.
    least_rise: float = threshold(0.08, "Smallest rise in the share", most=1)
    families: tuple[Family, ...] = field(default_factory=read_families)

    @classmethod
    def current(cls, dataset: Dataset, seed: int) -> Self:
        return cls(families=default_settings(dataset).families)

    def episodes(self, dataset: Dataset, span: range) -> pd.DataFrame:
        if not (families := self._levels(dataset)):
            raise CannotRun("This dataset has no kind of visit that is billed at two or more levels.")
        moves = pd.concat(
            self._moves(_visits(dataset, levels, top), span).assign(
                key=name, levels=top, level_codes=" ".join(levels), top_codes=" ".join(levels[-top:])
            )
            for name, levels in families.items()
            for top in range(1, min(len(levels), 3))
        )
        if moves.empty:
            return moves
        best = moves.sort_values(["z", "levels"]).drop_duplicates(["provider_id", "key"], keep="last")
        best = best.assign(
            level_codes=best.level_codes.str.split(), top_codes=best.top_codes.str.split(), last=span[-1]
        )
        best = best.merge(over_paid_lines(dataset, DISPERSION_AND_PRICE, best).frame())
        best["z"] = (best.z / np.sqrt(best.dispersion.fillna(1).clip(lower=1))).round(6)
        best = best[best.z >= self.least_z]
        return best.assign(
            part=((1 - best.expected / best.after) * best.markup.fillna(1).clip(0, 1)).round(9),
            detail="A top level, after the change",
            headline=[f"{_claim(each)}." for each in best.itertuples()],
            sentence=[
                f"{_claim(each)}, over {count(each.visits)} {each.key}. Had it moved as its peers did, the share would "
                f"be {percent(each.expected)}."
                for each in best.itertuples()
            ],
        )

    def _levels(self, dataset: Dataset) -> dict[str, list[str]]:
        """By family, the levels that this dataset has, lowest first."""
        billed = codes(dataset).query("select code from t order by code").code
        place = family_of(billed, self.families)
        levels = {each.name: list(billed[place == n]) for n, each in enumerate(self.families) if each.kind == "levels"}
        return {name: found for name, found in levels.items() if len(found) > 1}

    def _moves(self, rows: pd.DataFrame, span: range) -> pd.DataFrame:
        """Each provider's most striking month of change, where one passes the thresholds."""
        visits, top = by_month(rows, "visits", span), by_month(rows, "top", span)
        groups = rows.groupby("provider_id").peer_group.first().to_numpy()
        split = BeforeAndAfter.of(top.to_numpy(), visits.to_numpy())
        suspects = (split.z(split.peers_odds(groups, np.ones(len(groups), bool))) >= SUSPECT_Z).any(axis=1)
        peers_odds = split.peers_odds(groups, np.logical_not(suspects))
        before, after = split.shares()
        expected = _with_odds(before, peers_odds)
        z = split.z(peers_odds)
        large = (after >= _with_odds(expected, self.times_odds)) & (after - expected >= self.least_rise)
        z = np.where(large & (z >= self.least_z), z, 0)
        who = np.flatnonzero(z.max(axis=1, initial=0) > 0)
        when = z[who].argmax(axis=1)
        figures = {"z": z, "before": before, "after": after, "expected": expected, "visits": split.visits_after}
        found = {name: values[who, when] for name, values in figures.items()}
        return pd.DataFrame({"provider_id": visits.index[who], "first": span.start + when, **found})

    def picture(self, dataset: Dataset, finding: Finding, evidence: Evidence) -> go.Figure:
        levels, top = self._levels(dataset)[finding.key], int(finding.figures["levels"])
        rows, span = _visits(dataset, levels, top), months_covered(dataset)
        own, others = rows[rows.provider_id == finding.id], rows[rows.provider_id != finding.id]
        alike = others[others.peer_group == own.peer_group.iloc[0]]
        peers = alike if alike.provider_id.nunique() + 1 >= FEWEST_BILLERS else others
        sums = {name: each.groupby("month")[["top", "visits"]].sum() for name, each in [("own", own), ("usual", peers)]}
        shares = pd.DataFrame({name: each.top / each.visits for name, each in sums.items()}).reindex(span)
        shares["month"] = shares.index.map(month_start)
        axis = f"Share billed as {listing(levels[-top:], 'or')}"
        return share_by_month(shares, month_start(finding.figures["first"]), finding.headline.removesuffix("."), axis)


def _visits(dataset: Dataset, levels: list[str], top: int) -> pd.DataFrame:
    return months(dataset).query(VISITS, [levels, levels[-top:]], peer_groups=peer_groups(dataset))


def _with_odds(share: np.ndarray, times: np.ndarray | float) -> np.ndarray:
    return share * times / (1 - share + share * times)


def _claim(move: Any) -> str:
    which = "level" if move.levels == 1 else "two levels"
    return (
        f"From {month_start(move.first):%B %Y}, the top {which} ({listing(move.top_codes)}) went from "
        f"{percent(move.before)} to {percent(move.after)}"
    )
