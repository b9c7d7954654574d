"""A lasting move to the best-paid levels of a visit."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from engine.analyses.outliers import default_settings
from engine.checks.shared.check import CannotRun, threshold
from engine.checks.shared.findings import Evidence, Finding
from engine.checks.shared.monthly import by_month, months_covered
from engine.checks.shared.scan import Scan, over_paid_lines
from engine.checks.shared.services import codes, month_start
from engine.checks.shared.split import FEWEST_BILLERS, MONTHS_AFTER, MONTHS_BEFORE, BeforeAndAfter, splits
from engine.core.words import count, listing, percent
from engine.data import Dataset
from engine.figures.schemes import share_by_month
from engine.outliers.families import Family, family_of, read_families

MOST_TOP_LEVELS = 2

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
        found = [moves for name, levels in families.items() for moves in self._moves(dataset, span, name, levels)]
        moves = pd.concat(found) if found else pd.DataFrame()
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

    def _moves(self, dataset: Dataset, span: range, family: str, levels: list[str]) -> Iterator[pd.DataFrame]:
        """To the family's top level, and then to its top two."""
        visits, *tops = _visits(dataset, span, levels)
        if visits.empty:
            return
        ids, groups = visits.index.get_level_values("provider_id"), visits.groupby("peer_group").ngroup().to_numpy()
        for count_of_levels, top in enumerate(tops, start=1):
            for rows, split, peers_odds in splits(top.to_numpy(), visits.to_numpy(), groups):
                yield self._most_striking(ids[rows], span, split, peers_odds).assign(
                    key=family,
                    levels=count_of_levels,
                    level_codes=" ".join(levels),
                    top_codes=" ".join(levels[-count_of_levels:]),
                )

    def _most_striking(self, ids: pd.Index, span: range, split: BeforeAndAfter, peers_odds: np.ndarray) -> pd.DataFrame:
        """Each provider's month of change, where one passes the thresholds."""
        before, after = split.shares()
        expected = _with_odds(before, peers_odds)
        z = split.z(peers_odds)
        large = (after >= _with_odds(expected, self.times_odds)) & (after - expected >= self.least_rise)
        z = np.where(large & (z >= self.least_z), z, 0)
        who = np.flatnonzero(z.max(axis=1, initial=0) > 0)
        when = z[who].argmax(axis=1)
        figures = {"z": z, "before": before, "after": after, "expected": expected, "visits": split.visits_after}
        found = {name: values[who, when] for name, values in figures.items()}
        return pd.DataFrame({"provider_id": ids[who], "first": span.start + when, **found})

    def picture(self, dataset: Dataset, finding: Finding, evidence: Evidence) -> go.Figure:
        levels, count_of_levels = self._levels(dataset)[finding.key], int(finding.figures["levels"])
        visits, *tops = _visits(dataset, months_covered(dataset), levels)
        top, providers = tops[count_of_levels - 1], visits.index.to_frame()
        own = providers.provider_id == finding.id
        alike = providers.peer_group == providers.peer_group[own].iloc[0]
        peers = ~own & (alike if alike.sum() >= FEWEST_BILLERS else True)
        shares = pd.DataFrame(
            {"own": top[own].sum() / visits[own].sum(), "usual": top[peers].sum() / visits[peers].sum()}
        )
        shares["month"] = shares.index.map(month_start)
        axis = f"Share billed as {listing(levels[-count_of_levels:], 'or')}"
        return share_by_month(shares, month_start(finding.figures["first"]), finding.headline.removesuffix("."), axis)


def _visits(dataset: Dataset, span: range, levels: list[str]) -> list[pd.DataFrame]:
    """By month: all visits, those at the top level, and those at the top two where there are more than two."""
    most = min(len(levels) - 1, MOST_TOP_LEVELS)
    at_the_top = [
        f"if(list_contains($1[-{count_of_levels}:], code), services, 0)" for count_of_levels in range(1, most + 1)
    ]
    return by_month(dataset, span, ["services", *at_the_top], "code in (select unnest($1))", [levels])


def _with_odds(share: np.ndarray, times: np.ndarray | float) -> np.ndarray:
    return share * times / (1 - share + share * times)


def _claim(move: Any) -> str:
    which = "level" if move.levels == 1 else "two levels"
    return (
        f"From {month_start(move.first):%B %Y}, the top {which} ({listing(move.top_codes)}) went from "
        f"{percent(move.before)} to {percent(move.after)}"
    )
