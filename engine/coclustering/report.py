"""A fit as people read it: members by id, clusters from 1, dollars, words and a picture of bounded size."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from engine.coclustering.describe import describe, traits_of
from engine.coclustering.matrix import LinkMatrix, block_sums
from engine.coclustering.misfits import misfits
from engine.coclustering.result import Fit, Memberships
from engine.coclustering.trust import Trust
from engine.core.table import Table
from engine.core.words import dollars, number, percent, plural

PICTURE = (100, 300)  # the most rows and columns that the matrix is drawn with
DENSE = 1.5  # a block is unusual when it surely has this many times the links of chance


@dataclass(frozen=True)
class Grouping:
    """One side's clusters and members."""

    noun: str  # provider, patient, code...
    members: Table  # id, cluster, probability, runner_up, runner_up_probability, links, paid; in the matrix's order
    posteriors: Table  # id, probabilities (a list, by cluster), which add up to 1
    clusters: pd.DataFrame  # cluster, members, usual_links, paid, and in ever more words: label, character, description
    misfits: Table  # id, cluster, kind, strength, sentence; strongest first
    shares: np.ndarray  # draw x cluster
    sure: float  # the share of members whose cluster has a probability of 0.9 or more

    @property
    def names(self) -> list[str]:
        return cluster_names(self.clusters)

    @property
    def out_of_place(self) -> int:
        return int(self.misfits.query("select count(distinct id) from t").iloc[0, 0])

    def posterior(self, member: str) -> np.ndarray | None:
        found = self.posteriors.where(id=member)["probabilities"]
        return np.asarray(found.iloc[0], float) if len(found) else None


@dataclass(frozen=True)
class Coclusters:
    model: str
    providers: Grouping
    beneficiaries: Grouping
    blocks: pd.DataFrame  # provider_cluster, beneficiary_cluster, mean, lower_95, upper_95, links, paid, unusual
    picture: np.ndarray  # the share of linked cells in each bin, with members in cluster order
    evidence: pd.DataFrame
    trust: Trust
    asked: tuple[int | None, int | None]  # the numbers of clusters, where the user gave them
    notes: tuple[str, ...]  # what the settings did to the fit

    @property
    def sides(self) -> list[Grouping]:
        return [self.providers, self.beneficiaries]

    @property
    def remarks(self) -> list[str]:
        return [self.trust.sentence, *self.notes]

    def about_block(self, row: int, column: int) -> str:
        """What was counted in the block of two clusters, and then what the model estimates."""
        block = self.blocks.set_index(["provider_cluster", "beneficiary_cluster"]).loc[[(row, column)]].iloc[0]
        if np.isnan(block["mean"]):
            return "One of this block's clusters is empty, so it has no links and no rate."
        paid = f", paid {dollars(block['paid'])}" if block["paid"] > 0 else ""
        bernoulli = self.model == "bernoulli"
        mean, lower, upper = (
            percent(x, 1) if bernoulli else number(x) for x in block[["mean", "lower_95", "upper_95"]]
        )
        rate = f"a pair's chance of a link at {mean}" if bernoulli else f"its rate at {mean} times chance"
        counted = f"This block has {plural(block['links'], 'link')}{paid}."
        return f"{counted} The model estimates {rate} (95% range {lower} to {upper})."

    @property
    def finding(self) -> str:
        members = [plural(len(side.members), side.noun) for side in self.sides]
        clusters = [int((side.clusters["members"] > 0).sum()) for side in self.sides]
        if clusters == [1, 1]:
            return f"The {members[0]} and {members[1]} show no clusters that stand out from chance."
        return f"The {members[0]} fall into {plural(clusters[0], 'cluster')}, and the {members[1]} into {clusters[1]}."


def report(matrix: LinkMatrix, fit: Fit, attributes: list[pd.DataFrame], nouns: list[str]) -> Coclusters:
    """`attributes` and `nouns` are the providers', then the other side's."""
    members = [_members(matrix, axis, side) for axis, side in enumerate(fit.sides)]
    traits = [traits_of(own, side.cluster, side.clusters) for own, side in zip(attributes, fit.sides, strict=True)]
    blocks = _blocks(matrix, fit)
    clusters = [describe(members[0], traits[0], nouns, [""] * fit.providers.clusters, named=False)]
    company = _company(blocks["links"].to_numpy().reshape(fit.rate.shape), nouns[0], cluster_names(clusters[0]))
    clusters.append(describe(members[1], traits[1], nouns[::-1], company, named=nouns[1] != "patient"))
    names = [cluster_names(side) for side in clusters]
    groupings = []
    for axis, links in enumerate((matrix.links, matrix.links.T.tocsr())):
        side, own = fit.sides[axis], members[axis]
        facing = slice(None, None, -1 if axis else 1)
        odd = misfits(links, side, fit.sides[1 - axis], traits[axis], nouns[facing], names[facing])
        lists = pa.FixedSizeListArray.from_arrays(pa.array(side.probabilities.round(4).ravel()), side.clusters)
        groupings.append(
            Grouping(
                noun=nouns[axis],
                members=Table(own),
                posteriors=Table(pa.table({"id": own["id"], "probabilities": lists})),
                clusters=clusters[axis],
                misfits=Table(odd.join(own[["id", "cluster"]], on="member").drop(columns="member")),
                shares=side.shares,
                sure=float(side.sure.mean()),
            )
        )
    picture = _picture(matrix, members)
    notes = (*fit.notes, *filter(None, map(_left_empty, groupings)))
    return Coclusters(fit.model, groupings[0], groupings[1], blocks, picture, fit.evidence, fit.trust, fit.asked, notes)


def cluster_names(clusters: pd.DataFrame) -> list[str]:
    """Each cluster's number, with what marks it out: 3 (Cardiology)."""
    return [f"{number} ({label})" if label else str(number) for number, label in enumerate(clusters["label"], 1)]


def _left_empty(side: Grouping) -> str | None:
    if not (empty := int((side.clusters["members"] == 0).sum())):
        return None
    clusters = f"{empty} of the {len(side.clusters)} {side.noun} clusters"
    return f"{clusters} {'is' if empty == 1 else 'are'} no {side.noun}'s likeliest, and so without rates."


def _company(links: np.ndarray, noun: str, names: list[str]) -> list[str]:
    """For each column cluster, the row cluster that has most of its links, where one does."""
    return [
        f"mostly with {noun} cluster {names[column.argmax()]}"
        if len(names) > 1 and 2 * column.max() > column.sum()
        else ""
        for column in links.T
    ]


def _members(matrix: LinkMatrix, axis: int, side: Memberships) -> pd.DataFrame:
    everyone = np.arange(len(side.cluster))
    others = side.probabilities.copy()
    first = others[everyone, side.cluster].astype(float).round(4)
    others[everyone, side.cluster] = 0
    second = others.max(axis=1).astype(float).round(4)
    return pd.DataFrame(
        {
            "id": pd.array((matrix.providers, matrix.beneficiaries)[axis], "str"),
            "cluster": side.cluster + 1,
            "probability": first,
            "runner_up": pd.Series(others.argmax(axis=1) + 1, dtype="Int64").where(second > 0),
            "runner_up_probability": second,
            "links": matrix.links.sum(axis=1 - axis).astype(int),
            "paid": np.nan if matrix.paid is None else matrix.paid.sum(axis=1 - axis).round(2),
        }
    )


def _blocks(matrix: LinkMatrix, fit: Fit) -> pd.DataFrame:
    labels, shape = [side.cluster for side in fit.sides], fit.rate.shape
    links = block_sums(matrix.links, labels, shape)
    known = np.prod(matrix.counts.shape, dtype=float) - (0 if matrix.unknown is None else matrix.unknown.nnz)
    chance = links.sum() / known if fit.model == "bernoulli" else 1.0
    rows, columns = np.indices(shape) + 1
    # The rates of a cluster with nobody in it are only the prior's.
    peopled = np.outer(*(np.bincount(own, minlength=n) > 0 for own, n in zip(labels, shape, strict=True)))
    mean, lower, upper = (np.where(peopled, rate, np.nan).ravel() for rate in (fit.rate, fit.lower_95, fit.upper_95))
    return pd.DataFrame(
        {
            "provider_cluster": rows.ravel(),
            "beneficiary_cluster": columns.ravel(),
            "mean": mean,
            "lower_95": lower,
            "upper_95": upper,
            "links": links.ravel().astype(int),
            "paid": np.nan if matrix.paid is None else block_sums(matrix.paid, labels, shape).ravel().round(2),
            "unusual": ((fit.lower_95 > DENSE * chance) & (links > 0)).ravel(),
        }
    )


def _picture(matrix: LinkMatrix, members: list[pd.DataFrame]) -> np.ndarray:
    bins = []
    for own, most in zip(members, PICTURE, strict=True):
        position = np.argsort(np.lexsort((-own["links"], own["cluster"])))
        bins.append(position * min(most, len(own)) // len(own))
    cells = np.outer(*map(np.bincount, bins))
    return np.asarray(block_sums(matrix.links, bins, cells.shape) / cells, np.float32)
