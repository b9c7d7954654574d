import re
import sys
from pathlib import Path
from urllib.parse import quote

import httpx
import psutil
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from engine.core.permissions import Role
from pages.server import policy
from pages.server.key import cookie_name
from scripts.driving import Server, free_port, shared_key

OWNER = {"Cookie": f"{cookie_name(shared_key())}={shared_key()}"}
ROUTES = ["/", "/provider", "/media/x.csv", "/_stcore/health", "/_stcore/metrics", "/favicon.png"]
FOREIGN = [
    {"Host": "claims.example"},
    {"Host": "localhost.claims.example:8501"},
    {"Origin": "http://claims.example"},
    {"Origin": "http://127.0.0.1:9"},
    {"Origin": "null"},
    {"X-Forwarded-For": "127.0.0.2"},
    {"Forwarded": "for=127.0.0.2"},
]


@pytest.fixture(scope="module")
def laptop(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("laptop") / "home") as server:
        yield server


def test_a_laptop_listens_on_loopback_only_and_serves_itself(laptop):
    sockets = psutil.Process(laptop.process.pid).net_connections()
    assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}
    response = httpx.get(laptop.url, headers=OWNER, trust_env=False)
    assert response.status_code == 200 and "default-src 'self'" in response.headers["content-security-policy"]


@pytest.mark.parametrize("headers", FOREIGN, ids=str)
def test_a_laptop_refuses_foreign_requests_on_every_route(laptop, headers):
    with httpx.Client(base_url=laptop.url, headers=OWNER | headers, trust_env=False) as client:
        assert {client.get(route).status_code for route in ROUTES} == {403}
        assert client.put("/_stcore/upload_file/a/b").status_code == 403


def test_a_laptop_refuses_a_foreign_websocket(laptop):
    address = f"ws://127.0.0.1:{laptop.port}/_stcore/stream"
    with connect(address, origin=laptop.url, additional_headers=OWNER, proxy=None):
        pass
    with pytest.raises(InvalidStatus, match="403"):
        connect(address, origin="http://claims.example", additional_headers=OWNER, proxy=None)


@pytest.mark.parametrize("guess", ["", "0" * 64, "é"])
def test_without_the_key_there_is_no_page_no_download_and_no_session(laptop, guess):
    cookie = {"Cookie": f"{cookie_name(shared_key())}={quote(guess)}"}
    with httpx.Client(base_url=laptop.url, headers=cookie, params={"key": guess}, trust_env=False) as client:
        assert {route for route in ROUTES if client.get(route).status_code != 401} == {"/_stcore/health"}
        assert client.put("/_stcore/upload_file/a/b").status_code == 401
        assert "the address that ClaimScope printed" in client.get("/").text
    with pytest.raises(InvalidStatus, match="403"):
        connect(
            f"ws://127.0.0.1:{laptop.port}/_stcore/stream", origin=laptop.url, additional_headers=cookie, proxy=None
        )


def test_under_uvicorn_from_any_folder_the_key_is_printed_and_needed(workspace):
    server = Server(workspace.home, CLAIMSCOPE_KEY="")
    project = str(Path(__file__).parents[2])
    server.command = [sys.executable, "-m", "uvicorn", "app:app", "--app-dir", project, "--port", str(server.port)]
    with server, httpx.Client(base_url=server.url, trust_env=False, follow_redirects=True, timeout=60) as client:
        assert {route for route in ROUTES if client.get(route).status_code != 401} == {"/_stcore/health"}
        with pytest.raises(InvalidStatus, match="403"):
            connect(f"ws://127.0.0.1:{server.port}/_stcore/stream", origin=server.url, proxy=None)
        key = re.search(r"\?key=(\w{64})", server.log.read_text())[1]
        assert client.get("/", params={"key": key}).status_code == client.get("/leads").status_code == 200
    assert server.log.read_text().count(key) == 1


def test_a_sign_in_provider_that_is_down_is_named(workspace, tmp_path):
    server = Server(workspace.home, NO_PROXY="127.0.0.1")
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "secrets.toml").write_text(f"""
        [auth]
        redirect_uri = "{server.url}/oauth2callback"
        cookie_secret = "a secret for this test alone, and long enough"
        client_id = "claimscope"
        client_secret = "mock"
        server_metadata_url = "http://127.0.0.1:{free_port()}/.well-known/openid-configuration"
    """)
    with server, httpx.Client(base_url=server.url, trust_env=False, follow_redirects=True, timeout=60) as client:
        answer = client.get("/sign-in")
        assert answer.status_code == 502 and "The sign-in provider cannot be reached" in answer.text
        assert "You are signed out" in client.get("/auth/logout").text
    assert "ConnectError" in server.log.read_text() and "Traceback" not in server.log.read_text()


@pytest.mark.parametrize(
    ("address", "auth", "expected"),
    [
        ("127.0.0.1", {}, "laptop"),
        ("::1", {}, "laptop"),
        ("0.0.0.0", {}, "demo"),
        (None, {}, "demo"),
        ("127.0.0.1", {"client_id": "x"}, "team"),
        ("0.0.0.0", {"client_id": "x"}, "team"),
    ],
)
def test_real_data_needs_loopback_or_sign_in(monkeypatch, address, auth, expected):
    monkeypatch.setattr(policy.st, "get_option", lambda name: address)
    monkeypatch.setattr(policy, "secrets", lambda section: auth)
    assert policy.mode() == expected


@pytest.mark.parametrize(
    ("user", "allowed"),
    [
        ({"email": "Auditor@One.example"}, True),
        ({"email": "anyone@two.example"}, True),
        ({"email": "other@one.example"}, False),
        ({"email": "anyone@not-two.example"}, False),
        ({"email": "two.example"}, False),
        ({"email": "auditor@one.example", "email_verified": False}, False),
        ({}, False),
    ],
)
def test_only_listed_people_and_domains_are_allowed(monkeypatch, user, allowed):
    monkeypatch.setattr(policy, "secrets", lambda section: {"allowed": ["auditor@one.example", "@two.example"]})
    assert bool(policy.role_of(user)) is allowed


@pytest.mark.parametrize(
    ("email", "role"),
    [
        ("anyone@one.example", Role.AUDITOR),
        ("trainee@one.example", Role.VIEWER),
        ("chief@one.example", Role.ADMINISTRATOR),
        ("anyone@two.example", Role.VIEWER),
    ],
)
def test_an_address_counts_before_its_domain(monkeypatch, email, role):
    lists = {
        "viewers": ["trainee@one.example", "chief@one.example", "@two.example"],
        "allowed": ["@one.example"],
        "administrators": "chief@one.example",
    }
    monkeypatch.setattr(policy, "secrets", lambda section: lists)
    assert policy.role_of({"email": email}) is role
