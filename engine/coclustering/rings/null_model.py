"""What ordinary care looks like: the degree-corrected block model, as the null against which rings are judged."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array, csr_array

from engine.coclustering.matrix import block_sums, indicator

# An id with more providers than this is a placeholder. Leaving it out also keeps pair counting linear.
MOST_PROVIDERS = 200
LARGEST_RING = 30
LEAST_SHARE = 0.3  # of the list, billed by a member of a ring
CERTAIN = 0.95  # no link is likelier than this by chance


@dataclass(frozen=True)
class NullModel:
    """Provider i sees beneficiary j with chance size[i] * need[j] * rate[cluster of i, cluster of j]."""

    links: csr_array  # provider x beneficiary
    seen: csr_array  # the same, beneficiary x provider
    provider_cluster: np.ndarray
    beneficiary_cluster: np.ndarray
    rate: np.ndarray
    size: np.ndarray  # each provider's beneficiaries
    degree: np.ndarray  # each beneficiary's providers
    census: np.ndarray  # how many beneficiaries have each cluster and degree
    usual_degree: np.ndarray  # in each cluster
    need_shape: float  # the shape of a Gamma distribution of need: high where beneficiaries are alike
    placeholders: int

    def need(self, cluster: np.ndarray, degree: np.ndarray) -> np.ndarray:
        """The providers that a beneficiary of this cluster would usually see, given that they saw `degree`."""
        usual = self.usual_degree[cluster]
        return usual * (self.need_shape + degree) / (self.need_shape + usual)

    def rates(self, beneficiaries: np.ndarray, providers: np.ndarray) -> np.ndarray:
        return self.rate[self.provider_cluster[providers]].T[self.beneficiary_cluster[beneficiaries]]

    def expected_shared(self, providers: np.ndarray, fewest: int) -> float:
        """How many beneficiaries would see at least `fewest` of these providers, by chance."""
        need = self.need(*np.indices(self.census.shape))
        seeing = np.zeros((fewest, *self.census.shape))  # the chance of having seen exactly 0, 1, ... so far
        seeing[0] = 1
        for provider in providers:
            link = np.minimum(self.size[provider] * self.rate[self.provider_cluster[provider], :, None] * need, CERTAIN)
            seeing -= np.diff(seeing * link, axis=0, prepend=0)
        return float(np.sum(self.census * (1 - seeing.sum(axis=0))))

    def by_cluster(self, values: np.ndarray) -> csr_array:
        """Beneficiaries x clusters, with each one's value at its cluster."""
        return csr_array(indicator(self.beneficiary_cluster, self.rate.shape[1]).multiply(values[:, None]))


def null_model_of(links: csr_array, provider_cluster: np.ndarray, beneficiary_cluster: np.ndarray) -> NullModel:
    placeholder = links.sum(axis=0) > MOST_PROVIDERS
    links = links.astype(np.float32)
    links.data[placeholder[links.indices]] = 0
    links.eliminate_zeros()
    size, degree = links.sum(axis=1).astype(float), links.sum(axis=0).astype(float)

    provider_cluster = _without_small_clusters(links, provider_cluster, beneficiary_cluster)
    usual = np.bincount(beneficiary_cluster, degree) / np.maximum(np.bincount(beneficiary_cluster), 1)
    own = usual[beneficiary_cluster]
    extra_variance = np.sum((degree - own) ** 2 - own) / max(own @ own, 1)  # beyond a Poisson's, relative to the mean
    return NullModel(
        links=links,
        seen=links.T.tocsr(),
        provider_cluster=provider_cluster,
        beneficiary_cluster=beneficiary_cluster,
        rate=_rate(links, provider_cluster, beneficiary_cluster),
        size=size,
        degree=degree,
        census=coo_array((np.ones(len(degree)), (beneficiary_cluster, degree.astype(int)))).toarray(),
        usual_degree=usual,
        need_shape=1 / max(extra_variance, 0.05),
        placeholders=int(placeholder.sum()),
    )


def _rate(links: csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each block's links for each unit of size and need. One link is added, so that none is impossible."""
    blocks = block_sums(links, [rows, columns], (int(rows.max()) + 1, int(columns.max()) + 1))
    return (blocks + 1) / (np.outer(blocks.sum(axis=1), blocks.sum(axis=0)) + blocks.sum() + 1)


def ring_sized(provider_cluster: np.ndarray) -> np.ndarray:
    """The clusters that are small enough to be a ring or two, and under half the usual size."""
    members = np.bincount(provider_cluster)
    return np.asarray((members <= LARGEST_RING) & (members < np.median(members[provider_cluster]) / 2))


def _without_small_clusters(links: csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """A ring that earns a cluster would explain itself away, so such clusters join the likeliest large one.

    A small region is no ring, since its patients each see few of its providers, and it stays.
    """
    members, patients = np.bincount(rows), np.bincount(columns)
    blocks = block_sums(links, [rows, columns], (len(members), len(patients)))
    dense = (blocks >= LEAST_SHARE * np.maximum(np.outer(members, patients), 1)).any(axis=1)
    small = dense & ring_sized(rows)
    moving = np.flatnonzero(small[rows])
    rate = _rate(links, rows, columns)
    likelihood = (links[moving] @ indicator(columns, rate.shape[1])) @ np.log(rate).T
    likelihood[:, small] = -np.inf
    rows = rows.copy()
    rows[moving] = likelihood.argmax(axis=1)
    return rows
