"""Put `serve` and a plain FastAPI route under load, and write the table in docs/benchmarks.md.

Run it on an idle Linux machine that has zh_core_web_sm: python benchmarks/serving.py TEXTS
TEXTS is a UTF-8 file of posts. Both servers are started here, on loopback.
"""

import argparse
import asyncio
import json
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

from table import write_table

HOST, CLIENTS = "127.0.0.1", 32
PEER = """
import sys, fastapi, spacy, uvicorn
from thinc.api import NumpyOps, set_current_ops
set_current_ops(NumpyOps(use_blis=False))
nlp = spacy.load("zh_core_web_sm", exclude=["tok2vec", "tagger", "parser", "attribute_ruler"])
app = fastapi.FastAPI()

@app.post("/annotate")
{keyword} annotate(body: dict[str, list[str]]):
    docs = map(nlp, body["texts"])
    return [[(e.text, e.label_, e.start_char, e.end_char) for e in doc.ents] for doc in docs]

uvicorn.run(app, port=int(sys.argv[-1]), log_level="warning")
"""


class Load(NamedTuple):
    rate: float
    seconds: list[float]
    #: The server's MiB, early and at the end.
    memory: tuple[float, float]


async def client(port: int, sentences: Iterator[str], seconds: list[float]) -> None:
    """Speaks HTTP by hand, since a library would take more processor time than the server."""
    reader, writer = await asyncio.open_connection(HOST, port)
    for sentence in sentences:
        body, start = json.dumps({"texts": [sentence]}).encode(), time.perf_counter()
        head = f"POST /annotate HTTP/1.1\r\nHost: {HOST}\r\nContent-Type: application/json\r\n"
        writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
        reply = await reader.readuntil(b"\r\n\r\n")
        if not reply.startswith(b"HTTP/1.1 200"):
            raise SystemExit(reply.decode())
        await reader.readexactly(int(reply.split(b"content-length: ")[1].split()[0]))
        seconds.append(time.perf_counter() - start)
    writer.close()


async def send(port: int, sentences: Iterator[str]) -> list[float]:
    seconds: list[float] = []
    await asyncio.gather(*(client(port, sentences, seconds) for _ in range(CLIENTS)))
    return seconds


def resident_mib(pid: int) -> float:
    return (
        int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20
    )


def measure(arguments: list[str], sentences: list[str], count: int) -> Load:
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([sys.executable, *arguments, "--port", str(port)]) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if not probe.connect_ex((HOST, port)):
                        break
                time.sleep(0.5)
            stream = cycle(sentences)
            asyncio.run(send(port, islice(stream, count // 5)))
            early, start = resident_mib(server.pid), time.perf_counter()
            seconds = asyncio.run(send(port, islice(stream, count - count // 5)))
            rate = len(seconds) / (time.perf_counter() - start)
            return Load(rate, seconds, (early, resident_mib(server.pid)))
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path)
    parser.add_argument("--requests", type=int, default=100_000)
    options = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    sentences = re.findall(r"[^。！？\n]{5,}[。！？]", options.texts.read_text("utf-8"))
    n_peer, ours = options.requests // 40, ["-m", "spacy_zh_attn_ner", "serve", "spacy_zh_attn_ner"]
    peers = (
        measure(["-c", PEER.format(keyword=k)], sentences, n_peer) for k in ("def", "async def")
    )
    results = {
        "`zh_core_web_sm`": (peer := max(peers), n_peer),
        "`serve`, with the ready pipeline": (
            measure(ours, sentences, options.requests),
            options.requests,
        ),
    }
    lines = [["Server", "Requests", "A second", "Median, ms", "99th percentile", "MiB"]]
    for title, ((rate, seconds, memory), count) in results.items():
        times = (f"{1000 * each:.0f}" for each in (median(seconds), quantiles(seconds, n=100)[-1]))
        speed = f"{rate:,.0f} ({rate / peer.rate:.2g}x)"
        lines.append([title, f"{count:,}", speed, *times, "{:,.0f}, then {:,.0f}".format(*memory)])
    print(*(" | ".join(line) for line in lines), sep="\n")
    write_table("serving", lines)


if __name__ == "__main__":
    main()
