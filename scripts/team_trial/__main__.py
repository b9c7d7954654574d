"""The manual's team server for real, all on loopback: its nginx and secrets blocks, TLS, and npm's oidc-provider.

Give it a folder in which `npm install oidc-provider` has run. Screenshots are left there.
"""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp
from urllib.parse import urlsplit

from playwright.sync_api import Browser, Page, expect

from engine.core.access_log import access_log
from engine.workspace import Workspace
from scripts.driving import Server, chromium, downloaded, free_port, press, settle, visit

MANUAL = Path(__file__).parents[2] / "docs" / "deployment.md"
CERTIFICATE = "req -x509 -newkey rsa:2048 -nodes -keyout claims.key -out claims.pem -subj /CN=localhost -addext"
NGINX = """daemon off; master_process off; pid nginx.pid; events {{}}
http {{ access_log off; client_body_temp_path body; proxy_temp_path proxy; {} }}"""


def main(folder: Path) -> None:
    front, provider, port = free_port(), free_port(), free_port()
    url = f"https://localhost:{front}"
    names = "subjectAltName=DNS:localhost,IP:127.0.0.1"
    subprocess.run(["openssl", *CERTIFICATE.split(), names], cwd=folder, check=True, capture_output=True)
    here = {
        "https://claims.example.org": url,
        "https://login.example.org": f"https://127.0.0.1:{provider}",
        "claims.example.org": "localhost",
        "listen 443": f"listen 127.0.0.1:{front}",
        "/etc/ssl": str(folder),
        ":8501": f":{port}",
    }
    (folder / "nginx.conf").write_text(NGINX.format(from_manual("nginx", here)), encoding="utf-8")
    (folder / ".streamlit").mkdir()
    (folder / ".streamlit" / "secrets.toml").write_text(from_manual("toml", here), encoding="utf-8")
    shutil.copy(Path(__file__).with_name("provider.mjs"), folder)
    with (
        running(folder, "node", "provider.mjs", str(provider), f"{url}/oauth2callback"),
        running(folder, "nginx", "-p", str(folder), "-e", "nginx.log", "-c", "nginx.conf"),
        Server(folder / "home", port=port, SSL_CERT_FILE=str(folder / "claims.pem"), NO_PROXY="127.0.0.1"),
        chromium() as browser,
    ):
        two_people(browser, url, folder)
    print(access_log(Workspace.open(folder / "home")).drop(columns="at").to_string(index=False))


def two_people(browser: Browser, url: str, folder: Path) -> None:
    auditor = signed_in(browser, url, "auditor@example.org")
    rows = [f"P{n},99213,Cardiology,{50 + n},{40 + n},{3000 + 61 * n},{'x' * 50_000}" for n in range(40)]
    header = "provider_id,code,specialty,services,beneficiaries,paid,remark"
    (folder / "billing.csv").write_text("\n".join([header, *rows]), encoding="utf-8")  # Past nginx's own 1 MB limit
    auditor.locator("input[type=file]").first.set_input_files(folder / "billing.csv")
    settle(auditor, quiet=3)
    auditor.get_by_test_id("stFormSubmitButton").first.get_by_role("button").click()
    auditor.get_by_text("Dataset: billing.csv").wait_for()
    settle(auditor)
    assert b"billing.csv" in downloaded(auditor, "Download this table")
    press(auditor, "Delete")
    expect(auditor.get_by_text("Only an administrator can delete")).to_be_visible()
    auditor.screenshot(path=folder / "auditor.png")

    link = auditor.url.replace("/upload", "/provider") + "&provider=P7"
    manager = signed_in(browser, link, "manager@example.org")
    assert manager.url == link
    manager.get_by_label("Note").fill("Ask for the charts")
    manager.get_by_role("button", name="Save", exact=True).click()
    settle(manager)
    (second := auditor.context.new_page()).goto(link)
    second.get_by_text("Ask for the charts").first.wait_for()

    auditor.keyboard.press("Escape")
    auditor.get_by_role("button", name="Sign out").click()
    auditor.get_by_role("button", name="Yes, sign me out").click()
    for tab in (auditor, second):
        tab.get_by_text("You are signed out").wait_for()
    second.screenshot(path=folder / "signed-out.png")

    visit(manager, "Upload")
    press(manager, "Delete")
    manager.screenshot(path=folder / "administrator.png")
    manager.get_by_role("button", name="Delete it").click()
    manager.get_by_text("Stored datasets").wait_for(state="detached")


def signed_in(browser: Browser, url: str, email: str) -> Page:
    context = browser.new_context(viewport={"width": 1366, "height": 768}, ignore_https_errors=True)
    context.set_default_timeout(120_000)
    # The provider's own pages ask for a web font.
    context.route(lambda to: urlsplit(to).hostname not in ("localhost", "127.0.0.1"), lambda route: route.abort())
    tab = context.new_page()
    tab.goto(url)
    tab.get_by_role("link", name="Sign in").click()
    tab.locator("[name=login]").fill(email)
    tab.locator("[name=password]").fill("any")
    tab.get_by_role("button", name="Sign-in").click()
    tab.get_by_role("button", name="Continue").click()
    tab.get_by_text("Signed in as").wait_for()
    settle(tab)
    return tab


def from_manual(language: str, replacements: dict[str, str]) -> str:
    block = re.findall(rf"```{language}\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[0]
    for example, actual in replacements.items():
        block = block.replace(example, actual)
    return block


@contextmanager
def running(folder: Path, *command: str) -> Iterator[None]:
    with subprocess.Popen(command, cwd=folder) as process:
        try:
            yield
        finally:
            process.terminate()


if __name__ == "__main__":
    main(Path(mkdtemp(prefix="trial-", dir=Path(sys.argv[1]).resolve())))
