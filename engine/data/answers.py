"""What a user said about unknown headers, kept for the next file that has them."""

import hashlib
from collections.abc import Mapping, Sequence

from engine.data.known_headers import KNOWN, find, layout_of
from engine.data.mapping import assign
from engine.data.reading.header import key
from engine.data.roles import AVERAGE, OPTIONS
from engine.workspace import Workspace

KIND = "headers"


def recalled(workspace: Workspace, headers: Sequence[str], choices: Mapping[str, str]) -> dict[str, str]:
    """The earlier answers, for the roles of which the user says nothing now."""
    latest = workspace.records.history(KIND, _name(headers))[-1:]
    return without(latest[0].body, choices) if latest else {}


def remember(workspace: Workspace, headers: Sequence[str], choices: Mapping[str, str]) -> None:
    """Keep the answers that give an unknown header a role that no known one has. An empty answer forgets.

    Any other choice is for one run, so that known headers always read the same way.
    """
    if not choices or layout_of(headers):
        return
    shown = assign("", headers, {}, strict=False).columns
    answers = {
        role: header
        for role, header in choices.items()
        if role not in OPTIONS
        and role.removeprefix(AVERAGE) not in shown
        and (not header or (find(header, headers) and key(header) not in KNOWN))
    }
    earlier = recalled(workspace, headers, {})
    kept = without(earlier, answers) | {role: header for role, header in answers.items() if header}
    if kept != earlier:
        workspace.records.append(KIND, _name(headers), kept)


def without(earlier: Mapping[str, str], answers: Mapping[str, str]) -> dict[str, str]:
    """The earlier answers about other roles."""
    said = {role.removeprefix(AVERAGE) for role in answers}
    return {role: header for role, header in earlier.items() if role.removeprefix(AVERAGE) not in said}


def _name(headers: Sequence[str]) -> str:
    return hashlib.sha256("\n".join(sorted(map(key, headers))).encode()).hexdigest()[:24]
