"""What people ruled on candidates: whether a provider is the person or business of an entry."""

from dataclasses import dataclass, field

from engine.core import stored
from engine.core.records import Record
from engine.data import Dataset
from engine.data.identity import Origin, is_npi, names_in, same_provider

RULING = "exclusion match"
Pair = tuple[str, str]  # A provider's id, and an entry's


@dataclass(frozen=True)
class Ruling:
    provider_id: str
    entry: str
    same: bool
    origin: Origin = field(default_factory=Origin)


@dataclass(frozen=True)
class StandingRuling:
    """The ruling that holds for a pair in one dataset."""

    ruling: Ruling
    record: Record
    is_own: bool

    @property
    def needs_likeness(self) -> bool:
        """The first release kept no dataset or name with a ruling, so one holds only where the names still agree."""
        return self.record.dataset is None and not is_npi(self.ruling.provider_id)

    @property
    def words(self) -> str:
        verdict = "The same" if self.ruling.same else "Someone else"
        where = f", in {self.ruling.origin.dataset}" if self.ruling.origin.dataset and not self.is_own else ""
        return f"{verdict} ({self.record.actor}, {self.record.at[:10]}{where})"


def rule(dataset: Dataset, provider_id: str, entry: str, same: bool, after: int | None = None) -> None:
    """`after` is the `revision` that the person saw."""
    ruling = Ruling(provider_id, entry, same, Origin.of(dataset, names_in(dataset, [provider_id])))
    dataset.records.append(RULING, _key(provider_id, entry), stored.to_builtins(ruling), after=after)


def revision(dataset: Dataset, provider_id: str, entry: str) -> int:
    return len(dataset.records.history(RULING, _key(provider_id, entry)))


def standing(dataset: Dataset) -> dict[Pair, StandingRuling]:
    """The last word on each pair: this dataset's own, or else another's on a provider who is plainly the same."""
    own: dict[Pair, StandingRuling] = {}
    others: list[StandingRuling] = []
    for record in dataset.workspace.records.history(RULING):
        ruling = stored.parse(record.body, Ruling, "A ruling on an exclusion")
        if ruling.origin.is_home(dataset, record.dataset):
            own[ruling.provider_id, ruling.entry] = StandingRuling(ruling, record, True)
        else:
            others.append(StandingRuling(ruling, record, False))
    names = names_in(dataset, {other.ruling.provider_id for other in others})

    def follows(other: StandingRuling) -> bool:
        provider_id = other.ruling.provider_id
        name_then = other.ruling.origin.names.get(provider_id)
        return other.needs_likeness or same_provider(provider_id, name_then, names.get(provider_id))

    return {(other.ruling.provider_id, other.ruling.entry): other for other in others if follows(other)} | own


def _key(provider_id: str, entry: str) -> str:
    return f"{entry} {provider_id}"
