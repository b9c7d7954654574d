"""OIG's list of excluded individuals and entities: reading it, keeping it, and people's rulings on name matches."""

import hashlib
import json
from pathlib import Path

import pandas as pd

from engine.core.records import Record
from engine.data import read_table
from engine.errors import InputError
from engine.workspace import Workspace

# The entries are large and are filed under their hash; pages read only the small record of which list is in use.
ENTRIES, IN_USE, RULING = "exclusion entries", "exclusion list", "exclusion match"
REQUIRED = {"NPI": "person", "EXCLDATE": "date"}
WORDS = ["LASTNAME", "FIRSTNAME", "MIDNAME", "BUSNAME", "SPECIALTY", "CITY", "STATE"]
OPTIONAL = {**dict.fromkeys(WORDS, "text"), "REINDATE": "date", "WAIVERDATE": "date"}


def store_list(workspace: Workspace, path: Path) -> str:
    """Keep a list in OIG's layout, and return the hash that names it."""
    body = json.loads(_entries(path).to_json(orient="split", index=False))
    digest = hashlib.sha256(json.dumps(body).encode()).hexdigest()
    if workspace.records.get(ENTRIES, digest) is None:
        workspace.records.append(ENTRIES, digest, body)
    return digest


def use_list(workspace: Workspace, digest: str | None, name: str = "") -> None:
    """Match every dataset against this stored list from now on, or against none."""
    workspace.records.append(IN_USE, "in use", {"digest": digest, "name": name})


def list_in_use(workspace: Workspace) -> str | None:
    record = workspace.records.get(IN_USE, "in use")
    return record.body["digest"] if record else None


def stored_entries(workspace: Workspace, digest: str) -> pd.DataFrame:
    record = workspace.records.get(ENTRIES, digest)
    if record is None:
        raise InputError("The exclusion list in use is no longer stored. Load it again.")
    return pd.DataFrame(record.body["data"], columns=record.body["columns"], dtype="str")


def rule(workspace: Workspace, provider_id: str, entry: str, same: bool, after: int) -> None:
    """Record whether a provider is the person or business of an entry that has no NPI."""
    body = {"provider_id": provider_id, "entry": entry, "same": same}
    workspace.records.append(RULING, f"{entry} {provider_id}", body, after=after)


def rulings(workspace: Workspace) -> dict[tuple[str, str], Record]:
    """The last word on each provider and entry."""
    records = workspace.records.latest(RULING).values()
    return {(record.body["provider_id"], record.body["entry"]): record for record in records}


def _entries(path: Path) -> pd.DataFrame:
    table = read_table(path, REQUIRED | OPTIONAL, optional=OPTIONAL).reindex(columns=[*REQUIRED, *OPTIONAL])
    if (undated := table.EXCLDATE.isna()).any():
        raise InputError(f"Entry {undated.argmax() + 1:,} of {path.name} has no exclusion date (EXCLDATE).")
    text = table[WORDS].astype("str").fillna("")
    person = (text.FIRSTNAME + " " + text.LASTNAME).str.strip()
    entries = pd.DataFrame(
        {
            "npi": table.NPI,
            "name": person.mask(person == "", text.BUSNAME),
            "middle_name": text.MIDNAME,
            "specialty": text.SPECIALTY,
            "city": text.CITY,
            "state": text.STATE.str.upper(),
            "excluded": _days(table.EXCLDATE),
            "reinstated": _days(table.REINDATE),
            "waived": _days(table.WAIVERDATE),
        }
    )
    # An entry keeps its id, and so its rulings, in next month's list.
    identities = entries[["npi", "name", "middle_name", "city", "state", "excluded"]].fillna("").to_numpy().tolist()
    entries["entry"] = [hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:16] for identity in identities]
    return entries.sort_values(["entry", "reinstated", "waived", "specialty"]).drop_duplicates("entry")


def _days(dates: pd.Series) -> pd.Series:
    return pd.to_datetime(dates).dt.strftime("%Y-%m-%d").astype("str")
