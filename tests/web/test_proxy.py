"""A table behind a real reverse proxy, with HTTPS on loopback."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import suppress

import pytest

pytest.importorskip("starlette")
expect = pytest.importorskip("playwright.sync_api").expect

CONFIGURATION = """\
daemon off; master_process off; pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    server {{
        listen 127.0.0.1:{outer} ssl;
        ssl_certificate certificate.pem;
        ssl_certificate_key key.pem;
        location / {{
            proxy_pass http://127.0.0.1:{inner};
            client_max_body_size 8m;
        }}
    }}
}}
"""


@pytest.fixture
def proxy(tmp_path):
    """Starts nginx, and gives its port and the one that it passes requests to."""
    if not (nginx := shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")):
        pytest.skip("there is no nginx")
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        outer, inner = first.getsockname()[1], second.getsockname()[1]
    certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    subprocess.run([*certify.split(), "-keyout", "key.pem", "-out", "certificate.pem"], cwd=tmp_path, check=True)
    (tmp_path / "nginx.conf").write_text(CONFIGURATION.format(outer=outer, inner=inner))
    with subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            while process.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", outer)):
                    break
                time.sleep(0.02)
            assert process.poll() is None
            yield outer, inner
        finally:
            process.terminate()


def test_links_moves_and_live_updates_go_through_a_proxy(proxy, command, visit, link):
    outer, inner = proxy
    url = f"https://localhost:{outer}"
    words = ["pig", "--seed", 1, "--port", inner, "--url", url]
    with command(*words) as served:
        host = visit(served.host)
        host.get_by_role("button", name="Table").click()
        given = host.get_by_label("Link for p1").input_value()
        assert given == url + served.p1.path
        host.close()
        page = visit(link(given))
        page.get_by_role("button", name="roll", exact=True).click()
        expect(page.locator("#log .move")).to_have_count(1)
        served.host.act("undo")
        expect(page.locator("#log .move")).to_have_count(0)
        assert visit.faults == []
    page.wait_for_event("response", lambda response: response.request.method == "HEAD")
    expect(page.locator(".banner.lost")).to_contain_text("cannot be reached")
    with command(*words) as served:
        served.host.act("redo")
        expect(page.locator("#log .move")).to_have_count(1)
        expect(page.locator(".banner")).to_have_count(0)
        page.close()
    visit.faults[:] = [fault for fault in visit.faults if "502" not in fault]
