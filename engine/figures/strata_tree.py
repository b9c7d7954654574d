"""A design's rules drawn as a tree, from left to right."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from textwrap import wrap

import plotly.graph_objects as go

from engine.core import words
from engine.figures.style import PEERS, faded, finish, group_colour, text
from engine.sampling.rules import Rules, Steps, Tree, leaf_count
from engine.sampling.strata.review import StrataReview

ACROSS = 104  # the characters that fit from the root to the strata's boxes, in a window 1100 pixels wide
ROOMS = range(48, 9, -2)  # the characters that a line of a label may have: the most that fit
GAP = 3  # characters between a label and the next fork
LINE_PIXELS = 17
BOX_PIXELS = 170


@dataclass(frozen=True)
class Branch:
    """A line with its variable above and its values below. Lengths are in characters."""

    start: int
    row: float
    parent_row: float
    above: list[str]
    below: list[str]
    in_full: str
    is_stratum: bool

    @property
    def end(self) -> int:
        return self.start + max(map(len, self.above + self.below)) + GAP


def layout(rules: Rules, group: str, blanks: tuple[str, ...] = ()) -> list[Branch]:
    """Each stratum has a row. A branch sits amid its own strata's rows, so no two labels can meet."""

    def branches(tree: Tree, steps: Steps, start: int, first: int, room: int) -> Iterator[Branch]:
        lines, parent_row = partial(wrap, width=room, max_lines=2, placeholder=" …"), first + (leaf_count(tree) - 1) / 2
        for way, child in _fork(tree, steps) if tree else ():
            name, count = way[-1][0].variable, leaf_count(child)
            values = rules.condition(name, way, blanks)
            row = first + (count - 1) / 2
            branch = Branch(start, row, parent_row, lines(name), lines(values), f"{name} is {values}", child is None)
            yield branch
            yield from branches(child, way, branch.end, first, room)
            first += count

    for room in ROOMS:
        placed = list(branches(rules.trees[group], (), 0, 0, room))
        if all(branch.end <= ACROSS for branch in placed):
            break
    return placed


def _fork(tree: Tree, steps: Steps, variable: str | None = None) -> Iterator[tuple[Steps, Tree]]:
    """Successive splits on one variable, as a single fork with several branches."""
    if tree is None or variable not in (None, tree.variable):
        yield steps, tree
        return
    yield from _fork(tree.left, (*steps, (tree, True)), tree.variable)
    yield from _fork(tree.right, (*steps, (tree, False)), tree.variable)


def strata_tree(review: StrataReview, group: str) -> go.Figure:
    rules, strata = review.design.rules, review.strata_of(group)
    branches = layout(rules, group, review.blanks)
    edge = max((branch.end for branch in branches), default=1)
    figure = go.Figure()
    labels: list[dict] = []  # Added all at once, since `add_annotation` copies every earlier one.

    def annotate(**label: object) -> None:
        labels.append({"xanchor": "left", "align": "left", "font": {"size": 12}, "showarrow": False, **label})

    for branch in branches:
        figure.add_scatter(
            x=[branch.start, branch.start, edge if branch.is_stratum else branch.end],
            y=[branch.parent_row, branch.row, branch.row],
            mode="lines",
            line={"color": PEERS, "width": 1.5},
            hoverinfo="skip",
        )
        label = partial(annotate, x=branch.start, y=branch.row, xshift=5, hovertext=text(branch.in_full, 60))
        label(text="<br>".join(map(text, branch.above)), yanchor="bottom")
        label(text=f"<b>{'<br>'.join(map(text, branch.below))}</b>", yanchor="top")
    for row, each in enumerate(strata.itertuples()):
        drawn = "take all" if each.take_all else f"draw {words.count(each.sample)}"
        annotate(
            x=edge,
            y=row,
            text=f"<b>Stratum {each.stratum}</b><br>{words.plural(each.units, 'unit')}, {drawn}",
            hovertext=text(each.rule, 60),
            width=BOX_PIXELS,
            borderpad=4,
            bordercolor=group_colour(row),
            bgcolor=faded(group_colour(row), 0.15),
        )
    figure.layout.annotations = labels
    figure.update_xaxes(visible=False, range=[-1, max(edge, ACROSS)], fixedrange=True)
    figure.update_yaxes(visible=False, range=[len(strata) - 0.5, -0.5], fixedrange=True)
    title = f"The rules place every unit{' of this group' if rules.by else ''} in one of {len(strata)} strata"
    lines = max((len(each.above) for each in branches), default=1) + max(
        (len(each.below) for each in branches), default=1
    )
    height = 70 + len(strata) * (lines + 1) * LINE_PIXELS
    finish(figure, title if branches else "These units stay together, as one stratum", height=height)
    return figure.update_layout(showlegend=False, margin_r=BOX_PIXELS + 25)
