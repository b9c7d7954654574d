"""Drawing another party's sample again, from its seeds and the order of its frame."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from engine.core.words import count, listing, plural
from engine.errors import InputError
from engine.sampling.columns import labels, require
from engine.sampling.generator import RAT_STATS, random_numbers, stratum_seeds


@dataclass(frozen=True)
class TheirDraw:
    seeds: tuple[float, ...]  # one, or one for each stratum in order
    order: tuple[str, ...] = ()  # the columns that the frame was sorted by; "-" before one means descending
    generator: str = RAT_STATS


@dataclass(frozen=True)
class Redraw:
    reading: str  # how the seeds were used
    not_drawn: tuple[str, ...]
    not_reviewed: tuple[str, ...]
    matched: int
    by_chance: float  # how many any seed would match, on average

    @property
    def repeats(self) -> bool:
        return not (self.not_drawn or self.not_reviewed)

    @property
    def sentence(self) -> str:
        if self.repeats:
            return f"The draw repeats exactly, with {self.reading}."
        return (
            f"At best, with {self.reading}, the draw gives {self.matched} of the "
            f"{plural(self.matched + len(self.not_drawn), 'unit')} reviewed. A wrong seed would give about "
            f"{count(round(self.by_chance))}. If it is near that, check the seeds, the generator and the order of "
            "the frame before concluding anything."
        )


def redraw(universe: pd.DataFrame, results: pd.DataFrame, draw: TheirDraw) -> Redraw:
    """Of the ways in which these seeds could have been used, the one that comes closest to the results."""
    frame, reviewed = _sorted(universe, draw.order), set(results["id"])
    attempts = []
    for reading, parts in _readings(frame, draw.seeds):
        drawn, by_chance = set[str](), 0.0
        for ids, seed in parts:
            inside = reviewed.intersection(ids)
            # With one part, a result from outside the universe still took the place of a drawn unit.
            if size := min(len(reviewed if len(parts) == 1 else inside), len(ids)):
                by_chance += size * len(inside) / len(ids)
                drawn.update(
                    ids[position - 1] for position in random_numbers(seed, 1, len(ids), size, 0, draw.generator)[0]
                )
        missed, added = tuple(sorted(drawn - reviewed)), tuple(sorted(reviewed - drawn))
        attempts.append(Redraw(reading, added, missed, len(drawn & reviewed), by_chance))
    return max(attempts, key=lambda attempt: attempt.matched)


def _readings(frame: pd.DataFrame, seeds: Sequence[float]) -> Iterator[tuple[str, list[tuple[list[str], float]]]]:
    """Each way to use the seeds: its name, and the ids that each seed draws from."""
    names = _sorted(frame[["stratum"]].drop_duplicates(), ["stratum"])["stratum"].tolist()
    strata = [frame.loc[frame["stratum"] == name, "id"].tolist() for name in names]
    if len(seeds) not in (1, len(strata)):
        raise InputError(f"Give one seed, or one for each stratum in this order: {listing(names[:20])}.")
    if len(seeds) > 1:
        yield "a seed for each stratum", list(zip(strata, seeds, strict=True))
        return
    yield "one draw from the whole universe", [(frame["id"].tolist(), seeds[0])]
    if len(strata) > 1:
        yield "the same seed in each stratum", [(ids, seeds[0]) for ids in strata]
        derived = stratum_seeds(seeds[0], len(strata))
        yield "each stratum's seed derived as ClaimScope derives it", list(zip(strata, derived, strict=True))


def _sorted(rows: pd.DataFrame, order: Sequence[str]) -> pd.DataFrame:
    """Ties keep the file's order."""
    for name in reversed(order):
        column = name.removeprefix("-")
        require(rows, [column])
        rows = rows.sort_values(column, ascending=column == name, kind="stable", key=_sort_key)
    return rows


def _sort_key(column: pd.Series) -> pd.Series:
    """Numbers by value, days by date, and anything else as text whatever its case, as a spreadsheet sorts them."""
    text = labels(column).replace("", None)
    if text.dropna().str.fullmatch(r"\d+").all():
        return text.str.zfill(int(text.str.len().max()))  # A long id would lose digits as a number.
    for values in (pd.to_numeric(text, errors="coerce"), pd.to_datetime(text, format="%m/%d/%Y", errors="coerce")):
        if values.count() == text.count():
            return values
    return text.str.casefold()
