"""A team's server, against a mock identity provider on loopback."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import httpx
import pytest
from joserfc import jwt
from joserfc.jwk import RSAKey
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from engine.core.access_log import access_log
from engine.data import open_dataset
from engine.workspace import Workspace
from scripts.driving import Server, free_port, new_tab, settle, visit

SECRETS = """
[auth]
redirect_uri = "http://127.0.0.1:{port}/oauth2callback"
cookie_secret = "a secret for this test alone, and long enough"
client_id = "claimscope"
client_secret = "mock"
server_metadata_url = "http://127.0.0.1:{provider}/.well-known/openid-configuration"

[claimscope]
allowed = ["@audit.example"]
"""
USERS = {
    "insider": {"email": "one@audit.example", "name": "Auditor One"},
    "outsider": {"email": "two@elsewhere.example"},
}
KEY = RSAKey.generate_key(2048, auto_kid=True)


class Provider(BaseHTTPRequestHandler):
    """OpenID Connect's code flow, with a link for each user in place of a password."""

    def do_GET(self):
        path, query = urlsplit(self.path).path, dict(parse_qsl(urlsplit(self.path).query))
        if path == "/authorize":
            back = f"{query['redirect_uri']}?state={query['state']}&code={query['nonce']}."
            self.answer("".join(f'<p><a href="{back}{user}">{user}</a>' for user in USERS), "text/html")
        elif path == "/keys":
            self.answer(json.dumps({"keys": [KEY.as_dict(private=False)]}))
        else:
            routes = {"issuer": "", "authorization_endpoint": "/authorize", "token_endpoint": "/", "jwks_uri": "/keys"}
            self.answer(json.dumps({name: f"http://{self.headers['Host']}{route}" for name, route in routes.items()}))

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        (nonce, user), now = form["code"].rsplit(".", 1), int(time.time())
        claims = {"iss": f"http://{self.headers['Host']}", "aud": "claimscope", "sub": user, "nonce": nonce}
        token = jwt.encode(
            {"alg": "RS256", "kid": KEY.kid}, {**claims, **USERS[user], "iat": now, "exp": now + 600}, KEY
        )
        self.answer(json.dumps({"access_token": "mock", "token_type": "Bearer", "id_token": token}))

    def answer(self, body, kind="application/json"):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode())


@pytest.fixture(scope="module")
def team(browser, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("team"), free_port()
    rows = [f"P{n},99213,Cardiology,{50 + n},{40 + n},{3000 + 61 * n}" for n in range(40)]
    (folder / "billing.csv").write_text("\n".join(["provider_id,code,specialty,services,beneficiaries,paid", *rows]))
    dataset = open_dataset(Workspace.open(folder / "home"), [folder / "billing.csv"])
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as provider:
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        (folder / ".streamlit").mkdir()
        (folder / ".streamlit" / "secrets.toml").write_text(SECRETS.format(port=port, provider=provider.server_port))
        with Server(folder / "home", port=port) as server:
            server.link = f"{server.url}/provider?dataset={dataset.id}&provider=P7"
            yield server
        provider.shutdown()


def sign_in(tab, url, who):
    tab.goto(url)
    tab.get_by_role("link", name="Sign in").click()
    tab.get_by_role("link", name=who).click()


def test_nothing_is_served_before_sign_in(team):
    routes = [team.url, team.link, f"{team.url}/media/x.csv", f"{team.url}/_stcore/metrics"]
    assert {httpx.get(route, trust_env=False).status_code for route in routes} == {401}
    assert httpx.get(team.url, cookies={"_streamlit_user": "made-up"}, trust_env=False).status_code == 401
    assert httpx.get(team.url, headers={"Host": "claims.example"}, trust_env=False).status_code == 403
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws://127.0.0.1:{team.port}/_stcore/stream", origin=team.url, proxy=None)


def test_someone_not_on_the_list_is_turned_away(team, tab):
    sign_in(tab, team.link, "outsider")
    tab.get_by_text("not on the list").wait_for()
    assert tab.request.get(f"{team.url}/media/x.csv").status == 403


def test_a_link_opens_after_sign_in_and_work_carries_the_name(team, tab, browser):
    sign_in(tab, team.link, "insider")
    tab.get_by_text("Signed in as Auditor One").wait_for()
    settle(tab)
    assert tab.url == team.link
    tab.get_by_label("Note").fill("Ask for the charts")
    tab.get_by_role("button", name="Save", exact=True).click()
    settle(tab)
    visit(tab, "Outliers")
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download").first.click()
    assert new_tab(browser).request.get(download.value.url).status == 401

    who, workspace = "Auditor One (one@audit.example)", Workspace.open(team.home)
    assert [record.actor for record in workspace.records.history("decision")] == [who]
    log = access_log(workspace)
    assert set(log.who) == {who} and "Provider P7" in set(log.what) and "exported" in set(log.action)
