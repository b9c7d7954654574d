"""A condition on one column, which can be stored and run again. What a user typed reaches SQL only as a value."""

import math
from dataclasses import dataclass
from datetime import date
from typing import Any

from engine.errors import InputError

BLANK = ""  # Among a filter's values: a cell that holds nothing, or the open end of a range
IS, IS_NOT, HAS, LACKS, STARTS, CONTAINS = "is", "is not", "includes", "does not include", "starts with", "contains"
TEXT_RANGE, NUMBER_RANGE, DATE_RANGE = "sorts between", "is between", "falls between"
RANGES = {TEXT_RANGE: "varchar", NUMBER_RANGE: "double", DATE_RANGE: "date"}
# The tests that ignore case. HAS is for cells that list several words, such as modifiers.
SEARCHES = {
    HAS: "contains(' ' || upper({}) || ' ', ' ' || upper(?) || ' ')",
    STARTS: "starts_with(upper({}), upper(?))",
    CONTAINS: "contains(upper({}), upper(?))",
}
OPPOSITES = {IS_NOT: IS, LACKS: HAS}
TESTS = (IS, *OPPOSITES, *SEARCHES, *RANGES)

Condition = tuple[str, list[object]]  # SQL, and the values of its question marks


@dataclass(frozen=True)
class Filter:
    """A cell passes with any one of `values`. A range has two, its ends, which are both included."""

    column: str
    values: tuple[str, ...]
    test: str = IS

    def __post_init__(self) -> None:
        if self.test not in TESTS:
            raise InputError("This release of ClaimScope does not know one of these filters.")
        if self.test in RANGES:
            self._ends()
        elif not self.values:
            raise InputError("A filter needs at least one value.")

    @property
    def is_one_value(self) -> bool:
        return (self.test == IS or self.test in RANGES) and len(set(self.values)) == 1

    def condition(self, cell: str) -> Condition:
        """`cell` is the column as SQL."""
        if self.test in RANGES:
            return self._range(f"try_cast({cell} as {RANGES[self.test]})")
        sql, values = self._match(f"({cell})::varchar", OPPOSITES.get(self.test, self.test))
        return f"({sql}) is not true" if self.test in OPPOSITES else f"({sql})", values

    def _match(self, cell: str, test: str) -> Condition:
        values: list[object] = [value for value in self.values if value != BLANK]
        if test in SEARCHES:
            tests = [SEARCHES[test].format(cell)] * len(values)
        elif len(values) > 1:
            tests, values = [f"{cell} in (select unnest(?))"], [values]
        else:
            tests = [f"{cell} = ?"] * len(values)  # So that a sorted file is read only where the value lies.
        if BLANK in self.values:
            tests.append(f"{cell} is null")
        return " or ".join(tests), values

    def _range(self, cell: str) -> Condition:
        ends = {sign: end for sign, end in zip((">=", "<="), self._ends(), strict=True) if end is not None}
        return " and ".join(f"{cell} {sign} ?" for sign in ends), list(ends.values())

    def _ends(self) -> tuple[Any, Any]:
        read: Any = {NUMBER_RANGE: _number, DATE_RANGE: date.fromisoformat}.get(self.test, str)
        try:
            low, high = (None if end == BLANK else read(end) for end in self.values)
        except ValueError:
            raise InputError("A range needs two ends of its column's kind.") from None
        if low is None and high is None:
            raise InputError("A range needs a start, an end, or both.")
        if low is not None and high is not None and low > high:
            raise InputError("A range cannot start after its end.")
        return low, high


def _number(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError
    return value
