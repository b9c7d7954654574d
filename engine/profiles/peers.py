"""Whom a profile sets a provider beside."""

from dataclasses import dataclass

import pandas as pd

from engine.analyses.outliers import outliers
from engine.checks.outlier import UnlikePeers
from engine.checks.shared.runs import run
from engine.core.runner import Runner
from engine.data import ROLES, Dataset, views
from engine.outliers.findings import PeerGroup, peer_group
from engine.outliers.result import Outliers
from engine.outliers.tuning import FEWEST_PEERS
from engine.profiles.sums import BILLING, Sums

WITH_SPECIALTY = "select id, specialty, claim_type from {} left join providers on provider_id = id"


@dataclass(frozen=True)
class Peers:
    description: str  # Such as: cardiology peers
    ids: pd.Series  # Without the provider
    is_mixed: bool = False  # Some are known to be of another specialty or type of claim.


def peer_model(dataset: Dataset, check: UnlikePeers, runner: Runner | None = None) -> Outliers | None:
    """The fit behind the queue's comparison with peers. None where the dataset does not allow one."""
    account, _ = run(dataset, check, runner)
    return None if account.obstacle else outliers(dataset, check.model, runner)


def peers_of(dataset: Dataset, everyone: Sums, role: str, provider_id: str, model: Outliers | None) -> Peers:
    """Those that the model names. Without them: the specialty, or else the same type of claim, or else everyone."""
    group = peer_group(model, provider_id) if model and role == BILLING else PeerGroup("", [])
    rows = _described(dataset, everyone, [provider_id, *group.provider_ids] if group.provider_ids else None)
    others = rows[rows.id != provider_id]
    if role != BILLING:
        return Peers(f"others named as the {ROLES[role].label.lower()}", others.id)
    own = rows[rows.id == provider_id].iloc[0]
    if group.provider_ids:
        description = group.description
    elif len(alike := others[others.specialty.str.casefold() == str(own.specialty).casefold()]) >= FEWEST_PEERS:
        description, others = f"peers in {own.specialty}", alike
    elif len(alike := others[others.claim_type == own.claim_type]) >= FEWEST_PEERS:
        description, others = f"peers with mostly {own.claim_type} claims", alike
    else:
        description = "other providers in this dataset"
    kind = "specialty" if pd.notna(own.specialty) else "claim_type"
    is_mixed = pd.notna(own[kind]) and (others[kind].dropna().str.casefold() != own[kind].casefold()).any()
    return Peers(description, others.id, bool(is_mixed))


def _described(dataset: Dataset, everyone: Sums, ids: list[str] | None) -> pd.DataFrame:
    """The id, specialty and claim_type of these providers, or of all."""
    wanted = {"wanted": pd.DataFrame({"id": ids})} if ids else {}
    sql = WITH_SPECIALTY.format("(from t semi join wanted using (id))" if ids else "t")
    return everyone.totals.remembered(sql, providers=views.providers(dataset), **wanted).astype("str")
