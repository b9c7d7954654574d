"""Where stories are planted: a story takes an honest practice, and changes who it is and what it bills."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from engine.data.simulator.extract.care import bill_visits, fill_orders, joined
from engine.data.simulator.extract.services import AS_NEW, ONE_LEVEL_UP
from engine.data.simulator.extract.world import World
from engine.data.simulator.market import Indices
from engine.errors import InputError

RAISED_BY_NEW_RULES = 0.35  # The share of visits

Option = TypeVar("Option")


@dataclass
class SimulatedPractice:
    stage: "Stage"
    number: int
    lines: pd.DataFrame

    @property
    def world(self) -> World:
        return self.stage.world

    @property
    def rng(self) -> np.random.Generator:
        return self.world.rng

    @property
    def facts(self) -> pd.Series:
        return self.world.providers.loc[self.number]

    @property
    def patients(self) -> Indices:
        return self.lines.patient.unique()

    def become(self, **facts: object) -> None:
        for name, value in facts.items():
            self.world.providers.loc[self.number, name] = value

    def add(self, *lines: pd.DataFrame) -> None:
        """A patient who has now been seen earlier is no longer new at what was their first visit."""
        own, added = self.lines, joined(lines)
        is_returning = own.day > own.patient.map(added.groupby("patient").day.min())
        as_established = {new: established for established, new in AS_NEW.items()}
        self.lines = joined([own.assign(code=own.code.mask(is_returning, own.code.replace(as_established))), added])

    def between(self, least: int, limit: int) -> int:
        """A whole number, from `least` to just under `limit`."""
        return int(self.rng.integers(least, limit))

    def pick(self, options: Sequence[Option]) -> Option:
        return options[self.between(0, len(options))]

    def some(self, count: int, least: float, most: float) -> NDArray[np.bool_]:
        """Of `count` things, about a share that is itself drawn between `least` and `most`."""
        return self.rng.random(count) < self.rng.uniform(least, most)

    def neighbours(self, count: int) -> Indices:
        """Different people of its own town, as far as there are so many."""
        return self.rng.permutation(self.world.residents(self.facts.town))[:count]

    def workdays(self, count: int, first: int = 0, length: int | None = None) -> Indices:
        since = np.arange(self.world.days) - first
        return self.world.draw_days(count, self.world.is_workday & (since >= 0) & (since < (length or np.inf)))

    def visits(self, patients: ArrayLike, days: ArrayLike) -> pd.DataFrame:
        visits = pd.DataFrame({"provider": self.number, "patient": patients, "day": days, "is_new": False})
        return visits.drop_duplicates()

    def usual_lines(self, visits: pd.DataFrame) -> pd.DataFrame:
        """What it would honestly bill for these visits or, where they have an `orderer`, for these orders."""
        bill = fill_orders if "orderer" in visits else bill_visits
        return bill(self.world, self.facts.specialty, visits)

    def see(self, patients: Indices, times: float, first: int = 0, length: int | None = None) -> pd.DataFrame:
        """The usual lines for about so many visits from each of these patients."""
        seen = np.repeat(patients, 1 + self.rng.poisson(times - 1, len(patients)))
        return self.usual_lines(self.visits(seen, self.workdays(len(seen), first, length)))

    def open_on(self, day: int) -> None:
        self.become(start=day)
        self.lines = self.lines[self.lines.day >= day]

    def close_on(self, day: int) -> None:
        self.become(stop=day)
        self.lines = self.lines[self.lines.day < day]


@dataclass(frozen=True)
class Story:
    """A scheme, or an honest look-alike of one. `plant` gives back a patient's number where the story is theirs."""

    check: str  # That should name it or, if it is honest, must not
    is_honest: bool
    specialties: tuple[str, ...]
    what: str
    plant: Callable[[SimulatedPractice], int | None]


@dataclass(frozen=True)
class Absence:
    """Patients who are away from home on some days, when only their host sees them."""

    patients: Indices
    is_away: NDArray[np.bool_]  # By day
    host: int


@dataclass(frozen=True)
class CodePair:
    """The payer's rule that one service includes another, and the days on which it is in force."""

    whole: str
    part: str
    days: range


@dataclass
class Stage:
    world: World
    honest: pd.DataFrame  # Every provider's lines before any story
    practices: dict[int, SimulatedPractice] = field(default_factory=dict)  # Those that stories have taken
    extra_lines: list[pd.DataFrame] = field(default_factory=list)  # Of providers that stay as they were
    excluded: dict[int, int] = field(default_factory=dict)  # The day of each provider's exclusion
    renamed: dict[int, str] = field(default_factory=dict)  # A specialty to show, in place of the one that it bills as
    recoded: dict[str, int] = field(default_factory=dict)  # The day from which a whole specialty bills higher levels
    accomplices: set[int] = field(default_factory=set)  # Those who sign a scheme's orders
    absences: list[Absence] = field(default_factory=list)
    code_pairs: list[CodePair] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._rows = self.honest.groupby("provider").indices

    def established(self, specialties: Sequence[str]) -> pd.DataFrame:
        """The providers in no story who are there from the first day to the last."""
        providers = self.world.providers.drop(index=list(self.practices))
        throughout = (providers.start == 0) & (providers.stop == self.world.days) & providers.index.isin(self._rows)
        return providers[throughout & providers.specialty.isin(specialties)]

    def cast(self, specialties: Sequence[str]) -> SimulatedPractice:
        """Mostly a larger practice, since a story needs enough claims to be told in."""
        candidates = self.established(specialties).index
        if candidates.empty:
            raise InputError("The market has too few providers for its stories.")
        sizes = np.array([len(self._rows[number]) for number in candidates])
        number = int(self.world.rng.choice(candidates, p=sizes / sizes.sum()))
        self.practices[number] = SimulatedPractice(self, number, self.honest.take(self._rows[number]))
        return self.practices[number]

    def lines(self) -> pd.DataFrame:
        untouched = self.honest[~self.honest.provider.isin(self.practices)]
        lines = joined([untouched, *(practice.lines for practice in self.practices.values()), *self.extra_lines])
        lines = lines[lines.day < self.world.days]
        for absence in self.absences:
            is_away = lines.patient.isin(absence.patients) & absence.is_away[lines.day]
            lines = lines[~is_away | (lines.provider == absence.host)]
        return lines.assign(code=self._recoded(lines))

    def _recoded(self, lines: pd.DataFrame) -> pd.Series:
        first_day = self.world.providers.specialty.map(self.recoded).to_numpy(dtype=float)[lines.provider]
        is_raised = (lines.day >= first_day) & (self.world.rng.random(len(lines)) < RAISED_BY_NEW_RULES)
        return lines.code.mask(is_raised, lines.code.replace(ONE_LEVEL_UP))


def collected_in(stories: list[Story], is_honest: bool) -> Callable:
    """A decorator that makes a function a story, which its docstring describes."""

    def declare(check: str, *specialties: str) -> Callable:
        def collect(plant: Callable[[SimulatedPractice], int | None]) -> Callable:
            stories.append(Story(check, is_honest, specialties, plant.__doc__ or "", plant))
            return plant

        return collect

    return declare
