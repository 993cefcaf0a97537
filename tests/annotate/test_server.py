import asyncio
import json
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.request import ProxyHandler, build_opener

import pytest
from fastapi.testclient import TestClient

from spacy_zh_attn_ner import annotate_texts
from spacy_zh_attn_ner.annotate.server import batcher, schema
from spacy_zh_attn_ner.annotate.server.app import make_app

TEXTS = ["王建军昨天去了南京。", "华为很好，苹果太差。", "", "😀 李明在杭州"]


@pytest.fixture(scope="module")
def client(nlp):
    with TestClient(make_app(nlp)) as client:
        yield client


def rounded(value):
    return json.loads(
        json.dumps(value), parse_float=lambda number: pytest.approx(float(number), abs=1e-4)
    )


def test_eight_clients_get_what_the_pipeline_gives(client, nlp):
    requests = [TEXTS[n % 4 :] * (1 + 60 * (n == 5)) for n in range(40)]
    with ThreadPoolExecutor(8) as pool:
        replies = list(
            pool.map(lambda texts: client.post("/annotate", json={"texts": texts}).json(), requests)
        )
    assert replies == [rounded(list(annotate_texts(nlp, texts))) for texts in requests]
    assert all(schema.AnnotatedText.model_validate(row, extra="forbid") for row in replies[0])
    assert client.post("/annotate", json={"texts": []}).json() == []


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b'{"texts": ["secret"', 400),
        ('{"texts": ["秘密"]}'.encode("gbk"), 400),
        (b"[" * 100_000, 400),
        (b'{"text": "secret"}', 422),
        (b'{"texts": ["secret", 1]}', 422),
        (json.dumps({"texts": ["secret"] * 1001}), 413),
        (json.dumps({"texts": ["secret" * 20_000]}), 413),
        (b" " * (schema.MAX_BODY_BYTES + 1), 413),
        (iter([b" " * schema.MAX_BODY_BYTES] * 2), 413),
    ],
    ids=range(9),
)
def test_a_bad_request_is_refused_with_its_cause(client, body, status):
    reply = client.post("/annotate", content=body)
    assert reply.status_code == status
    assert "secret" not in reply.json()["detail"]
    assert client.get("/health").json() == {"status": "ok"}


def test_the_page_has_no_outside_assets_and_the_api_is_described(client):
    assert not re.search(r"https?:|src=", client.get("/").text)
    route = client.get("/openapi.json").json()["paths"]["/annotate"]["post"]
    assert "texts" in route["requestBody"]["content"]["application/json"]["schema"]["properties"]


def test_a_failure_is_logged_without_the_text(own_nlp, caplog):
    tokenize = own_nlp.tokenizer
    own_nlp.tokenizer = lambda text: {}[text] if "secret" in text else tokenize(text)
    with TestClient(make_app(own_nlp)) as client:
        assert client.post("/annotate", json={"texts": ["a secret " + "word"]}).status_code == 500
        assert client.post("/annotate", json={"texts": TEXTS}).status_code == 200
    assert "KeyError" in caplog.text
    assert "a secret word" not in caplog.text


def test_requests_share_batches_and_one_at_fault_harms_no_other(monkeypatch):
    monkeypatch.setattr(batcher, "MAX_WAITING", 5 * (batcher.TEXT_COST + 1))
    batches = []

    def annotate(texts):
        batches.append((list(texts), threading.get_ident()))
        return [str(1 // int(text)).encode() for text in texts]

    async def ask():
        with ThreadPoolExecutor(1) as thread:
            gatherer = batcher.Batcher(annotate, thread)
            replies = await asyncio.gather(
                *(gatherer.annotate([text]) for text in "120111"), return_exceptions=True
            )
            return *replies, await gatherer.annotate(["1"])

    one, two, zero, _, _, too_many, later = asyncio.run(ask())
    assert (one, two, later) == ([b"1"], [b"0"], [b"1"])
    assert (type(zero), type(too_many)) == (ZeroDivisionError, batcher.OverloadError)
    assert batches[0][0] == list("12011")
    assert batches[0][1] != threading.get_ident()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_the_command_listens_on_loopback_and_stops_cleanly(model_path):
    command = [sys.executable, "-m", "spacy_zh_attn_ner", "serve", model_path, "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
    ) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
            body = json.dumps({"texts": TEXTS[:1]}).encode()
            (row,) = json.load(
                build_opener(ProxyHandler({})).open(f"{address}/annotate?secret", body, timeout=100)
            )
        finally:
            server.send_signal(signal.SIGINT)
        assert (server.stdout.read(), server.wait()) == ("", 0)
    assert row["ents"][0]["text"] == "王建军"
