import json
import queue
import stat
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from threading import Thread

import pytest

from group_perception.intake import InputSettings
from group_perception.settings import PipelineSettings
from group_training.labelling.playback import Playback
from group_training.labelling.server import MAX_REQUEST_BYTES, Server
from group_training.labelling.session import Session
from group_training.labelling.sheet import Sheet


@pytest.fixture
def server(folder):
    with closing(Playback(InputSettings(), PipelineSettings(), folder)) as playback:
        session = Session(Sheet(folder / "labels.csv"), playback, [], None)
        with Server(0, session.actions) as server:
            Thread(target=server.serve_forever, args=[0.01]).start()
            yield server
            server.shutdown()


def ask(server, action, values=None, method="POST", **headers):
    with closing(HTTPConnection(*server.server_address)) as connection:
        headers = {"Authorization": f"Bearer {server.token}"} | headers
        connection.request(method, f"/{action}", json.dumps(values or {}).encode(), headers)
        response = connection.getresponse()
        assert not any(name.startswith("Access-Control") for name in response.headers)
        return response.status, response.read().decode()


def first_version(server):
    return json.loads(ask(server, "rows")[1])["rows"][0]["version"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Authorization": ""},
        {"Authorization": "Bearer é"},
        {"Host": "example.org"},
        {"Host": "127.0.0.1.example.org", "Origin": "http://127.0.0.1.example.org"},
        {"Origin": "http://example.org"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
    ids=str,
)
def test_only_the_page_itself_reads_or_writes(server, folder, headers):
    before, change = (folder / "labels.csv").read_bytes(), {"version": first_version(server)}
    for action in server.actions:
        status, text = ask(server, action, change | {"label": "ignore"}, **headers)
        assert (status, "a.csv" in text) == (403, False)
    assert (folder / "labels.csv").read_bytes() == before


def test_the_page_holds_no_secret_and_no_file_is_served(server, folder):
    assert server.server_address[0] == "127.0.0.1"
    status, page = ask(server, "", method="GET", Authorization="")
    assert (status, server.token in page, "a.csv" in page) == (200, False, False)
    assert ask(server, "", method="GET", Host="example.org")[0] == 403
    for path in "labels.csv", "../labels.csv", "rows":
        assert ask(server, path, method="GET")[0] == 404
    (folder / "unlisted.csv").write_bytes((folder / "a.csv").read_bytes())
    first_version(server)
    assert ask(server, "origin", {"recording": "a.csv"}) == (200, '{"origin":100.0}')
    for name in "unlisted.csv", str(folder / "a.csv"), "./a.csv":
        assert "does not list" in ask(server, "origin", {"recording": name})[1]


def test_a_malformed_request_changes_nothing(server, folder):
    before, row = (folder / "labels.csv").read_bytes(), {"version": first_version(server)}
    new = {"recording": "a.csv", "start": 1, "end": 2, "newcomer": "n", "label": "ignore"}
    for action, values in [
        ("change", row | {"label": "=1+1"}),
        ("change", row | {"start": "soon"}),
        ("change", row | {"end": float("nan")}),
        ("change", row | {"colour": "red"}),
        ("change", [1]),
        ("add", new | {"members": [1]}),
        ("add", new | {"members": []}),
        ("undo", {"change": -1}),
    ]:
        assert ask(server, action, values)[0] in (400, 409)
    assert ask(server, "change", **{"Content-Length": str(MAX_REQUEST_BYTES + 1)})[0] == 413
    assert (folder / "labels.csv").read_bytes() == before


def test_the_browser_gets_the_secret_through_a_private_file(server, folder, monkeypatch):
    arguments = queue.Queue()
    monkeypatch.setattr(Path, "home", lambda: folder)
    monkeypatch.setattr("webbrowser.open", arguments.put)
    server.open_browser()
    (file,) = folder.glob("*.html")
    assert arguments.get(timeout=60) == file.as_uri()
    assert server.address in file.read_text()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    ask(server, "rows")
    assert not file.exists()
