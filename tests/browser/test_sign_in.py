"""A team's server, against a mock identity provider on loopback."""

import json
import os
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
viewers = ["reader@audit.example"]
"""
USERS = {
    "insider": {"email": "one@audit.example", "name": "Auditor One"},
    "reader": {"email": "reader@audit.example"},
    "outsider": {"email": "two@elsewhere.example"},
    "unverified": {"email": "three@audit.example", "email_verified": False},
    "nameless": {},
    "stale": {"email": "one@audit.example", "exp": 1},
}
KEY = RSAKey.generate_key(2048, auto_kid=True)


class Provider(BaseHTTPRequestHandler):
    """OpenID Connect's code flow, with a link for each user in place of a password."""

    def do_GET(self):
        path, query = urlsplit(self.path).path, dict(parse_qsl(urlsplit(self.path).query))
        if path == "/authorize":
            answers = {user: f"code={query['nonce']}.{user}" for user in USERS}
            answers["decline"] = "error=access_denied&error_description=Account+%3Cb%3Elocked"
            back = f"{query['redirect_uri']}?state={query['state']}"
            self.answer("".join(f'<p><a href="{back}&{end}">{name}</a>' for name, end in answers.items()), "text/html")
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
            {"alg": "RS256", "kid": KEY.kid}, {**claims, "iat": now, "exp": now + 600, **USERS[user]}, KEY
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


@pytest.mark.parametrize(
    ("who", "reason", "status"),
    [
        ("outsider", "two@elsewhere.example is not on the list", 403),
        ("unverified", "has not verified", 403),
        ("nameless", "did not give your email address", 403),
        ("decline", "Account <b>locked", 401),
        ("stale", "could not be confirmed", 401),
    ],
)
def test_a_refused_or_failed_sign_in_says_why(team, tab, who, reason, status):
    sign_in(tab, team.link, who)
    tab.get_by_text(reason).wait_for()
    assert tab.request.get(f"{team.url}/media/x.csv").status == status


def test_an_error_in_a_strangers_link_is_not_quoted(team, tab):
    tab.goto(f"{team.url}/oauth2callback?state=x&error=x&error_description=Ring+this+number")
    assert "could not be confirmed" in tab.content() and "Ring" not in tab.content()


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
    log = access_log(workspace).query("who == @who")
    assert "Provider P7" in set(log.what) and {"signed in", "exported"} <= set(log.action)


def signed_in(browser, team, who="insider"):
    tab = new_tab(browser)
    sign_in(tab, team.link, who)
    tab.get_by_text("Signed in as").wait_for()
    settle(tab)
    return tab


def test_signing_out_ends_every_tab_and_browser_and_the_old_cookies(team, browser):
    first, elsewhere, colleague = signed_in(browser, team), signed_in(browser, team), signed_in(browser, team, "reader")
    (second := first.context.new_page()).goto(team.link)
    settle(second)
    cookies = {cookie["name"]: cookie["value"] for cookie in first.context.cookies()}
    assert httpx.get(team.url, cookies=cookies, trust_env=False).status_code == 200

    first.get_by_role("button", name="Sign out").click()
    for tab in (first, second, elsewhere):
        tab.get_by_text("You are signed out").wait_for()
    assert httpx.get(team.url, cookies=cookies, trust_env=False).status_code == 401
    assert colleague.request.get(team.url).status == 200
    for tab in (first, elsewhere, colleague):
        tab.context.close()


def test_a_session_outlasts_a_restart_and_a_click_keeps_it_but_a_timer_does_not(team, browser):
    def last_used(minutes_ago):
        for file in team.home.glob("dashboard/sessions/*/*"):
            os.utime(file, (time.time() - 60 * minutes_ago,) * 2)

    def idle_minutes():
        return min(time.time() - file.stat().st_mtime for file in team.home.glob("dashboard/sessions/*/*")) / 60

    tab = signed_in(browser, team)
    url = tab.url
    tab.goto("about:blank")  # A page left open would reconnect, and its socket be taken for the next page's.
    team.stop()
    team.start()
    with tab.expect_websocket() as opened:
        tab.goto(url)
    settle(tab)
    last_used(minutes_ago=20)
    opened.value.wait_for_event("framesent")  # The page's timer
    opened.value.wait_for_event("framereceived")
    assert idle_minutes() > 20
    visit(tab, "Outliers")
    assert idle_minutes() < 20

    last_used(minutes_ago=31)
    tab.get_by_text("after 30 minutes without use").wait_for()
    tab.get_by_role("link", name="Sign in").click()
    tab.get_by_role("link", name="insider").click()
    tab.get_by_role("heading", name="Outliers", exact=True).wait_for()
    tab.context.close()
