"""The manual's nginx block, with TLS on loopback."""

import re
import socket
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browsers import program
from tests.helpers import ROOT
from tests.scopa_table.browser.pages import (
    IN_A_BROWSER,
    button,
    finish_match_by_keys,
    give_name,
    invite,
)
from tests.scopa_table.servers import until

pytestmark = IN_A_BROWSER

TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off; {temporary}
    server {{
        listen 127.0.0.1:{port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
        {block}
    }}
}}
"""


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def proxy(server):
    """The address of the table behind nginx."""
    manual = (ROOT / "docs/guides/playing/host.md").read_text(encoding="utf-8")
    [block] = re.findall(r"```nginx\n(.*?)```", manual, re.S)
    assert "http://127.0.0.1:8040/" in block
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    certificate = (
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key.pem -out cert.pem"
    )
    subprocess.run([program("openssl"), *certificate.split()], check=True, capture_output=True)
    Path("nginx.conf").write_text(
        CONFIGURATION.format(
            temporary=" ".join(f"{kind}_temp_path {kind};" for kind in TEMPORARY),
            port=port,
            block=block.replace("http://127.0.0.1:8040/", server.url),
        )
    )
    words = [program("nginx"), "-p", Path.cwd(), "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen(words) as nginx:
        try:
            until(lambda: nginx.poll() is not None or is_listening(port))
            assert nginx.poll() is None
            yield f"https://127.0.0.1:{port}/scopa/"
        finally:
            nginx.terminate()


def test_an_invitation_and_a_whole_match_behind_tls(browse, proxy):
    host = browse(proxy, ignore_https_errors=True)
    link = invite(host)
    assert link.startswith(f"{proxy}#invite=")
    guest = browse(link, ignore_https_errors=True)
    give_name(guest, "Bruno")
    button(host, "Start").click()
    expect(guest.locator(".north .plate b")).to_have_text("Ada")
    [cookie] = guest.context.cookies()
    assert (cookie["secure"], cookie["path"]) == (True, "/scopa")

    button(guest, "Menu").click()
    button(guest, "Leave the match").click()
    host.reload()
    assert max(finish_match_by_keys(host)) >= 11
    expect(guest.get_by_role("status")).to_contain_text("The match that you left has ended")
