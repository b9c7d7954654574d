"""The options of `claimscope strata` that say how to build new rules."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from engine.commands.options import names, pairs
from engine.errors import InputError

if TYPE_CHECKING:
    from engine.core.runner import Runner
    from engine.data import Dataset
    from engine.sampling.strata.settings import Limit, StrataSettings


@dataclass(frozen=True, kw_only=True)
class BuildOptions:
    variables: Annotated[str | None, typer.Option(metavar="A,B", help="What the rules may use.")] = None
    outcome: Annotated[str | None, typer.Option(metavar="COL", help="What to estimate; A,B for several.")] = None
    method: Annotated[str, typer.Option(metavar="precision|clusters", help="Clusters is Kim et al.'s.")] = "precision"
    strata: Annotated[
        int | None, typer.Option(metavar="N", help="The most, in each group. Default: by held-out results.")
    ] = None
    cv: Annotated[float, typer.Option(metavar="SHARE", help="The target standard error of the total.")] = 0.02
    clusters: Annotated[int | None, typer.Option(metavar="K", help="k for k-means. Default: by silhouette.")] = None
    compare_by: Annotated[
        str | None, typer.Option(metavar="A,B", help="Conventional strata to compare with. beds:30 cuts at 30.")
    ] = None
    by: Annotated[str | None, typer.Option(metavar="COL", help="Separate strata for each value of this column.")] = None
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COL=LOW:HIGH", help="Learn only from units in this range. Repeatable.")
    ] = None
    cuts: Annotated[
        list[str] | None,
        typer.Option(metavar="COL=A,B", help="Your own cut points, in place of built rules. Repeatable."),
    ] = None
    profiles: Annotated[
        bool, typer.Option("--profiles", help="FILE holds claims: stratify provider profiles derived from them.")
    ] = False

    @property
    def shapes_rules(self) -> bool:
        columns = (self.variables, self.outcome, self.by, self.compare_by)
        return any((*columns, self.keep, self.clusters, self.strata, self.cuts))

    def own_cuts(self) -> dict[str, tuple[float, ...]]:
        from engine.sampling.thresholds import read_cuts

        return {name: read_cuts(points) for name, points in pairs(self.cuts, "--cuts", "COL=A,B").items()}

    def settings(self, dataset: "Dataset", id_column: str | None, seed: int, runner: "Runner") -> "StrataSettings":
        """Provider profiles have usual settings, which fill in whatever was not asked."""
        from engine.analyses.strata import frame_of, starting_point
        from engine.sampling.strata.settings import StrataSettings

        source = "profiles" if self.profiles else "table"
        headers = frame_of(dataset, source).columns
        usual = starting_point(dataset, source, runner).settings if self.profiles else None
        return StrataSettings(
            variables=_columns(self.variables, headers) or (usual.variables if usual else tuple(self.own_cuts())),
            outcomes=_columns(self.outcome, headers) or (usual.outcomes if usual else ()),
            id_column=id_column or (usual.id_column if usual else None),
            method=self.method,
            strata=self.strata,
            cv=self.cv,
            clusters=self.clusters,
            compare_by=_columns(self.compare_by, headers) or (usual.compare_by if usual else ()),
            by=self.by,
            limits=tuple(_limit(*pair) for pair in pairs(self.keep, "--keep", "COL=LOW:HIGH").items()),
            source=source,
            dollars=usual.dollars if usual else (),
            seed=seed,
        )


def _columns(value: str | None, headers: list[str]) -> tuple[str, ...]:
    """An A,B option, unless it is one header with a comma in it."""
    return (value,) if value and value in headers else names(value)


def _limit(column: str, span: str) -> "Limit":
    from engine.sampling.strata.settings import Limit

    try:
        low, high = (float(end) if end.strip() else None for end in span.split(":"))
    except ValueError:
        raise InputError(f"--keep takes COL=LOW:HIGH, such as rate=-0.5:0.5 or years=3:, not {span!r}.") from None
    return Limit(column, low, high)
