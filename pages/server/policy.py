"""Who may see what: the three ways to run, and the list of people allowed in."""

import ipaddress
import os
from collections.abc import Mapping
from typing import Any, Literal
from urllib.parse import SplitResult, urlsplit

import streamlit as st

from engine.core.permissions import Role
from engine.errors import InputError

Mode = Literal["laptop", "team", "demo"]

IDLE_MINUTES = 30
LISTS = {"viewers": Role.VIEWER, "allowed": Role.AUDITOR, "administrators": Role.ADMINISTRATOR}


def mode() -> Mode:
    """Real data is served on loopback or behind sign-in. Any other start is a public demo."""
    if os.environ.get("CLAIMSCOPE_DEMO"):
        return "demo"
    if secrets("auth"):
        return "team"
    return "laptop" if is_loopback(st.get_option("server.address")) else "demo"


def secrets(section: str) -> Mapping[str, Any]:
    return st.secrets.get(section, {}) if st.secrets.load_if_toml_exists() else {}


def public_address() -> SplitResult:
    """Where a team's people find the server."""
    return urlsplit(secrets("auth").get("redirect_uri", ""))._replace(path="/")


def idle_minutes() -> float:
    minutes = secrets("claimscope").get("idle_minutes", IDLE_MINUTES)
    if isinstance(minutes, bool) or not isinstance(minutes, int | float) or minutes <= 0:
        raise InputError("idle_minutes in secrets.toml must be a number above 0, without quotes.")
    return minutes


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def role_of(user: Mapping[str, Any]) -> Role | None:
    """None for a person on no list. A list that names their address counts before any that names their domain."""
    email = email_of(user)
    if "@" not in email or not is_verified(user):
        return None
    for entry in (email, email.rpartition("@")[2]):
        if roles := [role for name, role in LISTS.items() if entry in _listed(name)]:
            return max(roles)
    return None


def email_of(user: Mapping[str, Any]) -> str:
    return str(user.get("email") or "").lower()


def is_verified(user: Mapping[str, Any]) -> bool:
    return str(user.get("email_verified", True)).lower() == "true"


def name_of(user: Mapping[str, Any]) -> str:
    """As the records have it."""
    name, email = user.get("name"), user.get("email") or user.get("sub")
    return f"{name} ({email})" if name else str(email)


def _listed(name: str) -> set[str]:
    listed = secrets("claimscope").get(name, [])
    return {entry.strip().lower().removeprefix("@") for entry in ([listed] if isinstance(listed, str) else listed)}
