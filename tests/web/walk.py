"""Every route that a running server has, against the manual, and tried by a stranger and by a viewer."""

import re

from edge.web.app import STATIC
from tests.docs.manual import PAGES

OPEN = {("GET", "/health"), ("POST", "/api/session")}
VALUES = {"camera": "wide", "name": "wide.jpg", "format": "csv", "kind": "mask"}


def documented_routes(kind):
    """Those of a "unit" or a "room", each with the query that the manual says it needs."""
    sections = PAGES["docs/api.md"].split("\n## ")
    text = "".join(each for each in sections if each.startswith(("Unit and room", f"{kind.title()} only")))
    found = re.findall(r"`(GET|PUT|POST|DELETE) (/[^`?]*)([^`]*)`", text)
    return {(method, path): set(re.findall(r"(\w+)=", query)) for method, path, query in found}


def served_routes(server):
    return {("GET", "/api/openapi.json"): set()} | {
        (method.upper(), path): {
            each["name"] for each in route.get("parameters", ()) if each["in"] == "query" and each["required"]
        }
        for path, methods in server.get("openapi.json")["paths"].items()
        for method, route in methods.items()
    }


def walk_every_route(server):
    """Gives the number of routes."""
    routes = served_routes(server)
    assert routes == documented_routes(server.get("session")["kind"])
    stranger, viewer = server.client(), server.client("viewer")
    forged = {"authorization": "Bearer fw_forged"}, {"cookie": f"flamewatch-{server.port}=forged"}, {}
    for method, template in routes:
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
    return len(routes) - 1  # openapi.json lists the others
