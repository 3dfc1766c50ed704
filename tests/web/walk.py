"""Every route that a running server has, tried by a stranger and by a viewer."""

import re
from pathlib import Path

from edge.web.app import STATIC

MANUAL = (Path(__file__).parents[2] / "docs" / "api.md").read_text(encoding="utf-8")
OPEN = {("GET", "/health"), ("POST", "/api/session")}
VALUES = {"camera": "wide", "name": "wide.jpg", "format": "csv", "kind": "mask"}


def walk_every_route(server):
    """Gives the number of routes."""
    paths = server.get("openapi.json")["paths"]
    routes = [(method.upper(), path) for path, methods in paths.items() for method in methods]
    stranger, viewer = server.client(), server.client("viewer")
    forged = {"authorization": "Bearer fw_forged"}, {"cookie": f"flamewatch-{server.port}=forged"}, {}
    for method, template in [*routes, ("GET", "/api/openapi.json")]:
        assert f"`{method} {template}`" in MANUAL
        path = re.sub(r"{(\w+)}", lambda name: VALUES.get(name[1], "1"), template)
        if (method, path) not in OPEN:
            for headers in forged:
                answer = stranger.request(method, path, headers=headers)
                assert (answer.status_code, answer.text) in [(401, '{"error":"log in first"}'), (401, "")], (
                    path
                )
        if method != "GET" and path != "/api/session":
            assert viewer.request(method, path).status_code == 403, path
    assert stranger.get("/a/route/added/later").status_code == 401
    # What is open is the same for everybody: the page's own files.
    assert stranger.get("/").content == (STATIC / "index.html").read_bytes()
    for path in ("/static/%2e%2e/app.py", "/static/..%2fapi/state", "//api/state", "/api/state/", "/docs"):
        assert stranger.get(server.url + path).status_code in (401, 404), path
    return len(routes)
