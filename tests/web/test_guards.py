"""What the server refuses from anyone, whatever their link."""

import json

import pytest

pytest.importorskip("starlette")

from starlette.datastructures import Headers

from rulewright.web.guards import AllowedSite
from rulewright.web.routes import MAX_BYTES, MAX_SAVE_BYTES


def status(link, path=None, **headers):
    with link.open("GET", path or link.path, headers=headers) as response:
        return response.status


def test_only_a_known_link_gets_anything(serve):
    served = serve("tic_tac_toe")
    host = served.host
    assert len({link.path for link in (host, served.p1, served.p2, served.onlooker)}) == 4
    assert [status(host, host.path + tail) for tail in ("", "/rules")] == [200, 200]
    for path in (host.path[:-1], host.path + "x", "/t/host", "/t/p1", "/t/%C3%A9", "/t/%00"):
        assert [status(host, path + tail) for tail in ("", "/events", "/rules")] == [404] * 3
    with host.open("GET", "/") as response:
        assert b"/t/" not in response.read()
    assert [status(host, f"/static/{name}") for name in ("main.js", "..%2Froutes.py", "index.html")] == [200, 404, 404]


def test_host_and_origin_are_checked(serve):
    served = serve("tic_tac_toe")
    host, own = served.host, f"127.0.0.1:{served.host.port}"
    assert status(host, Host=f"localhost:{host.port}") == 200
    assert status(host, Host=f"rebound.example:{host.port}") == 403
    assert status(host, "/static/main.js", Host="rebound.example") == 403
    move = {"position": host.view()["position"], "move": "mark a1"}
    for origin in ("http://other.example", "null", f"https://{own}", "http://127.0.0.1:1"):
        assert host.post("move", headers={"Origin": origin}, **move)[0] == 403
        assert status(host, f"{host.path}/events", Origin=origin) == 403
    assert host.post("move", headers={"content-type": "text/plain"}, **move)[0] == 415
    assert served.table.match.steps == []
    assert host.post("move", headers={"Origin": f"http://{own}"}, **move)[0] == 200


@pytest.mark.parametrize(
    ("site", "host", "origin", "allowed"),
    [
        (AllowedSite(), "[::1]:80", None, True),
        (AllowedSite(), "LOCALHOST", "http://localhost", True),
        (AllowedSite(), "", None, False),
        (AllowedSite(), "localhost.other.example", None, False),
        (AllowedSite(), "other.example@localhost", None, False),
        (AllowedSite(), "192.0.2.7:80", None, False),
        (AllowedSite(["desk"], private=False), "192.0.2.7:80", "http://192.0.2.7:80", True),
        (AllowedSite(["desk"], private=False), "desk:80", None, True),
        (AllowedSite(["desk"], private=False), "other.example", "http://other.example", False),
        (AllowedSite(origin="https://games.example"), "games.example", "https://games.example", True),
        (AllowedSite(origin="https://games.example"), "127.0.0.1:80", "https://games.example", True),
        (AllowedSite(origin="https://games.example"), "games.example", "https://other.example", False),
    ],
)
def test_what_a_site_answers_to(site, host, origin, allowed):
    assert (site.refusal(Headers({"host": host} | ({"origin": origin} if origin else {}))) is None) == allowed


def test_requests_are_bounded(serve):
    host = serve("tic_tac_toe").host
    assert host.post("move", b" " * (MAX_BYTES + 1))[0] == 413
    assert host.post("move", iter([b" " * (MAX_BYTES + 1)]))[0] == 413, "with no length declared"
    assert host.post("load", b"", {"content-length": str(MAX_SAVE_BYTES + 1)})[0] == 413
    assert host.post("load", b" " * (MAX_BYTES + 1)) == (422, "this file is not a saved game")


def test_malformed_requests_get_a_reason(serve):
    served = serve("tic_tac_toe")
    host, position = served.host, served.host.view()["position"]
    for body in (b"", b"\xff", b"[]", b"[" * 9000, b'{"move": 1}', json.dumps({"position": position})):
        assert host.post("move", body)[0] == 400
    for move in ("", "mark", "mark z9", "mark a1 a2", "\ud800", "mark " + "9" * 9000):
        assert host.post("move", position=position, move=move)[0] == 422
    assert host.post("shuffle")[0] == 400
    assert served.table.match.steps == []


def test_a_page_may_run_only_the_servers_own_files(serve):
    host = serve("tic_tac_toe").host
    with host.open("GET", host.path) as page, host.open("GET", f"{host.path}/rules") as rulebook:
        policy = page.headers["content-security-policy"]
        assert "default-src 'none'; script-src 'self';" in policy and "unsafe" not in policy
        assert (page.headers["referrer-policy"], page.headers["cache-control"]) == ("same-origin", "no-store")
        assert "sandbox" in rulebook.headers["content-security-policy"]
        assert b"Tic-tac-toe" in rulebook.read()
