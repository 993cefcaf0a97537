"""The `fetch` step, against a loopback server."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib import import_module
from pathlib import Path

import pytest
import srsly
from helpers import copy_project, spacy_cli
from running import run

ROWS = "张 B-PER\n三 I-PER\n来 O\n".encode()
LOCAL = Path("assets/mine/rows")


def response(body):
    return b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.wfile.write(self.server.response)
        if self.server.stalls:
            self.rfile.read()  # Until the client hangs up.


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A server for the corpus `mine`, of a project in the working directory."""
    monkeypatch.chdir(copy_project(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("ZH_NER_MIRROR", raising=False)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.response, server.stalls, server.asked = response(ROWS), False, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        project = srsly.read_yaml("project.yml")
        project["corpora"]["mine"] = {"format": "conll", "files": {"train": "rows"}}
        asset = {"dest": LOCAL.as_posix(), "url": f"{server.url}/rows"}
        project["assets"] = [asset | {"checksum": hashlib.md5(ROWS).hexdigest()}]
        srsly.write_yaml("project.yml", project)
        yield server
        server.shutdown()


def fetch(corpus="mine"):
    return run("project", "fetch", corpus)


def test_a_file_is_downloaded_once_and_verified_every_time(server):
    assert fetch().exit_code == fetch().exit_code == 0
    assert LOCAL.read_bytes() == ROWS
    LOCAL.write_bytes(b"edited")
    result = fetch()
    assert (result.exit_code, LOCAL.read_bytes(), server.asked) == (1, b"edited", ["/rows"])
    assert "damaged or changed" in result.output


@pytest.mark.parametrize(
    ("sent", "stalls", "cause"),
    [
        (response(b"<html>Log in</html>"), False, "is corrupt"),
        (response(ROWS)[:-3], False, "the connection broke"),
        (b"", False, "the connection broke"),
        (response(ROWS)[:-3], True, "nothing came for"),
        (b"", True, "nothing came for"),
        (b"HTTP/1.0 503 Busy\r\n\r\n", False, "the server answered 503 Busy"),
    ],
)
def test_a_failed_download_names_the_cause_and_leaves_nothing(
    server, sent, stalls, cause, monkeypatch
):
    server.response, server.stalls = sent, stalls
    if stalls:
        module = import_module("spacy_zh_attn_ner.cli.project.fetch")
        monkeypatch.setattr(module, "TIMEOUT_SECONDS", 0.1)
    result = fetch()
    assert result.exit_code == 1 and cause in result.output and "ZH_NER_MIRROR" in result.output
    assert not LOCAL.parent.exists()


def test_a_mirror_is_asked_for_the_whole_url(server, monkeypatch):
    monkeypatch.setenv("ZH_NER_MIRROR", f"{server.url}/mirror/")
    assert fetch().exit_code == 0 and LOCAL.read_bytes() == ROWS
    assert server.asked == [f"/mirror/{server.url}/rows"]


@pytest.mark.slow
def test_a_failed_download_stops_the_workflow(server):
    server.response = b"HTTP/1.0 404 Not Found\r\n\r\n"
    result = spacy_cli("project", "run", "train", ".", "--vars.corpus", "mine", check=False)
    assert result.returncode == 1
    assert "404" in result.stderr and str(LOCAL) in result.stderr
    assert "Traceback" not in result.stderr and "project convert" not in result.stdout


def test_an_unknown_corpus_lists_the_known_ones(server):
    result = fetch("Weibo")
    assert result.exit_code == 1 and "sample, weibo, resume" in result.output
