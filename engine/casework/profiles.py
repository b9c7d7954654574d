"""A provider's profile, among the peers that this office's queue compares it with."""

from engine.casework.leads import QueueSettings
from engine.checks.outlier import UnlikePeers
from engine.core.runner import Runner
from engine.data import Dataset
from engine.profiles.peers import peer_model
from engine.profiles.provider import Profile, role_of
from engine.profiles.sums import BILLING


def profile_under(
    dataset: Dataset,
    settings: QueueSettings,
    provider_id: str,
    whole_specialty: bool = False,
    runner: Runner | None = None,
) -> Profile:
    """Nothing is fitted for one who never bills, nor where the office has switched the comparison off."""
    check = settings.of(UnlikePeers.name)
    assert isinstance(check, UnlikePeers)
    is_modelled = check.name not in settings.switched_off and role_of(dataset, provider_id) == BILLING
    model = peer_model(dataset, check, runner) if is_modelled and not whole_specialty else None
    return Profile.open(dataset, provider_id, model, runner)
