"""Whom each provider is compared with, and what sort of biller it is."""

import numpy as np
import pandas as pd
from scipy import sparse

from engine.checks.shared.services import months
from engine.core.cache import analysis
from engine.core.runner import Runner
from engine.core.table import Table
from engine.data import Dataset, views

FEWEST_PEERS = 8
MOST_GROUPS = 40
ALIKE = 0.6  # Between two mixes of codes: 0 is the same mix, and 1.41 is no code in common.
ORGANISATION = r"(?i)\b(llc|inc|corp|ltd|group|associates|clinic|cent(er|re)|agency|hospital|facility|services)\b"

# Costly tests can dwarf what a doctor is paid for visits, so the number of visits counts too.
PROFILES = """
select provider_id, specialty, lower(specialty) as peer_group, coalesce(billing_id, provider_id) as practice,
    coalesce(beneficiaries, 0)::bigint as all_patients,
    coalesce(entity_type = 'organisation', regexp_matches(concat_ws(' ', name, specialty), $1)) as organisation,
    coalesce(on_supplies > 0.5, false) as supplier,
    coalesce(on_patients > 0.25 or visits >= beneficiaries / 2, false) as sees_patients
from t left join (
    select provider_id, sum(paid) filter (kind = 'supply') / sum(paid) as on_supplies,
        sum(paid) filter (kind in ('new visit', 'visit', 'procedure')) / sum(paid) as on_patients,
        sum(services) filter (kind in ('new visit', 'visit')) as visits
    from months group by provider_id
) using (provider_id) order by provider_id"""
# Levels of a visit are one service. Months, and not units or dollars, so that a scheme does not move its provider.
MIXES = """
select provider_id, if(kind in ('new visit', 'visit'), left(code, 4), coalesce(code, '')) as service,
    count(*) as weight
from t semi join unnamed using (provider_id) group by all order by all"""


def peer_groups(dataset: Dataset) -> Table:
    """One row a provider: its `specialty`, `peer_group` and `all_patients`, and the `practice` that bills for it; and
    whether it is an `organisation`, a `supplier`, and one that `sees_patients`."""
    return _grouped(dataset, None)


def peers_in_words(specialty: object) -> str:
    """Completes "among 12 others ..."."""
    return f"in {specialty}" if isinstance(specialty, str) else "who bill similar codes"


@analysis("Grouping the providers")
def _grouped(dataset: Dataset, _: None, runner: Runner) -> Table:
    profiles = views.providers(dataset).query(PROFILES, [ORGANISATION], months=months(dataset))
    profiles = profiles.astype({"provider_id": "str", "specialty": "str", "peer_group": "str", "practice": "str"})
    mixes = months(dataset).query(MIXES, unnamed=profiles.loc[profiles.peer_group.isna(), ["provider_id"]])
    by_mix = "Mix " + profiles.provider_id.map(_groups_by_mix(mixes)).astype("Int64").astype("str")
    return Table(profiles.assign(peer_group=profiles.peer_group.fillna(by_mix).fillna("Mix")))


def _groups_by_mix(mixes: pd.DataFrame) -> pd.Series:
    """Stands in for specialties: k-means on the mix of codes, with like groups merged and small ones dissolved."""
    rows, providers = pd.factorize(mixes.provider_id)
    count = min(len(providers) // FEWEST_PEERS, MOST_GROUPS)
    if count < 2:
        return pd.Series(0, providers)
    from sklearn.cluster import AgglomerativeClustering, MiniBatchKMeans  # Slow to import
    from sklearn.metrics import pairwise_distances_argmin
    from sklearn.preprocessing import normalize

    columns = pd.factorize(mixes.service)[0]
    weights = sparse.csr_matrix((np.sqrt(mixes.weight.to_numpy(float)), (rows, columns)))
    points = normalize(weights)
    fine = MiniBatchKMeans(count, random_state=0, n_init=3, reassignment_ratio=0).fit(points)
    centres = normalize(fine.cluster_centers_)
    merged = AgglomerativeClustering(None, distance_threshold=ALIKE, linkage="average").fit_predict(centres)
    sizes = np.bincount(merged[fine.labels_], minlength=count)
    kept = np.flatnonzero(sizes[merged] >= FEWEST_PEERS // 2)
    return pd.Series(merged[kept[pairwise_distances_argmin(points, centres[kept])]], providers)
