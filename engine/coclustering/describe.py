"""Say what a cluster's members are, so that it is more than a number."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.core.words import about_dollars, listing, percent, plural

SELF_EXPLAINING = ("specialty", "city", "state")
MOST_NUMBERS = 60  # a numeric attribute with more values than this is an amount, not a category


@dataclass(frozen=True)
class Trait:
    """A categorical attribute of one side, against its clusters."""

    name: str
    values: list[str]
    codes: np.ndarray  # each member's value, -1 where it is unknown
    table: np.ndarray  # value x cluster

    def words(self, *codes: int) -> str:
        values = listing((self.values[code] for code in codes), "or")
        return values if self.name in SELF_EXPLAINING else f"{self.name.replace('_', ' ')} {values}"

    @property
    def within(self) -> np.ndarray:
        """Each value's share of each cluster."""
        return np.asarray(self.table / np.maximum(self.table.sum(axis=0), 1))

    @property
    def lift(self) -> np.ndarray:
        """That share, as a multiple of the value's share of everyone."""
        return np.asarray(self.within * self.table.sum() / self.table.sum(axis=1, keepdims=True))


def categorical(attributes: pd.DataFrame) -> list[str]:
    """The attributes that sort members into a few kinds."""
    return [
        str(name)
        for name, values in attributes.items()
        if not pd.api.types.is_datetime64_any_dtype(values)
        and 1 < values.nunique() <= (MOST_NUMBERS if pd.api.types.is_numeric_dtype(values) else len(values) / 3)
    ]


def as_text(values: pd.Series) -> pd.Series:
    """An attribute's values as people write them: 3, not 3.0."""
    return values.convert_dtypes().astype("string")


def traits_of(attributes: pd.DataFrame, cluster: np.ndarray, clusters: int) -> list[Trait]:
    traits = []
    for name in categorical(attributes):
        codes, values = pd.factorize(attributes[name], sort=True)
        cells = (codes * clusters + cluster)[codes >= 0]
        table = np.bincount(cells, minlength=len(values) * clusters).reshape(-1, clusters)
        traits.append(Trait(name, list(as_text(pd.Series(values))), codes, table))
    return traits


def describe(
    members: pd.DataFrame, traits: list[Trait], nouns: list[str], remarks: list[str], named: bool
) -> pd.DataFrame:
    """A row for each cluster, and so for each of `remarks`, which follow what its members' attributes say.

    `nouns` are this side's and the other's. Members that are `named`, such as codes, may be listed by id.
    """
    rows = []
    groups = members.groupby("cluster").indices
    for cluster, remark in enumerate(remarks, 1):
        own = members.iloc[groups.get(cluster, [])]
        marks = _marks(traits, cluster - 1)
        label = next(iter(marks), "")
        parts = [f"{words} ({percent(share)})" for words, share in marks.items()]
        if named and len(own):
            label = ", ".join(own.nlargest(3, "links")["id"])
            parts = [f"{label} and others" if len(own) > 3 else label]
        character = "; ".join(filter(None, [*parts, remark]))
        character = character[:1].upper() + character[1:]
        paid, usual = round(own["paid"].sum(min_count=1), 2), own["links"].median()
        size = plural(len(own), nouns[0])
        size += f", typically with {plural(usual, nouns[1])} each" if len(own) else ""
        size += f", {about_dollars(paid)} in all" if paid > 0 else ""
        rows.append((cluster, len(own), usual, paid, label, character, f"{character}. {size}.".removeprefix(". ")))
    return pd.DataFrame(
        rows, columns=["cluster", "members", "usual_links", "paid", "label", "character", "description"]
    )


def _marks(traits: list[Trait], cluster: int) -> dict[str, float]:
    """The two traits that best mark a cluster out: up to three values of each, and their share of the cluster."""
    found: dict[frozenset[str], tuple[float, str, float]] = {}
    for trait in traits:
        within, lift = trait.within[:, cluster], trait.lift[:, cluster]
        marked = np.flatnonzero((within >= 0.12) & (lift >= 1.5) & (trait.table[:, cluster] >= 3))
        marked = marked[np.argsort(-within[marked], kind="stable")][:3]
        if (share := float(within[marked].sum())) >= 0.4:
            # Squared, so that one value that covers the cluster beats three that do.
            score = float(within[marked] ** 2 @ np.log(lift[marked]))
            # A region named after its city is said once.
            found.setdefault(frozenset(trait.values[code] for code in marked), (score, trait.words(*marked), share))
    return {words: share for _, words, share in sorted(found.values(), reverse=True)[:2]}
