"""The command `serve MODEL`, which annotates texts over HTTP."""

import socket
from contextlib import suppress
from typing import Annotated

import torch
import typer
from typer import Option

from spacy_zh_attn_ner.annotate.loading import PipelineOptions
from spacy_zh_attn_ner.cli.device import use_device
from spacy_zh_attn_ner.cli.errors import fail, report_errors
from spacy_zh_attn_ner.cli.options import (
    DictionaryEncoding,
    DictionaryPath,
    GpuId,
    ModelName,
    Threshold,
)
from spacy_zh_attn_ner.util.errors import require_extra

# How long a stop waits for the requests that are under way.
STOP_SECONDS = 30


def serve(
    model: ModelName,
    host: Annotated[str, Option(help="0.0.0.0 lets other machines connect.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    threshold: Threshold = None,
    dictionary: DictionaryPath = None,
    dictionary_encoding: DictionaryEncoding = None,
    gpu_id: GpuId = -1,
) -> None:
    """Find entities over HTTP: POST /annotate, with a page to try it at /."""
    with report_errors():
        require_extra("fastapi", "serve")
        require_extra("uvicorn", "serve")
        import uvicorn

        from spacy_zh_attn_ner.annotate.server.app import make_app

        use_device(gpu_id)
        torch.set_num_threads(1)  # Batches are small, and the event loop needs a core.
        nlp = PipelineOptions(model, threshold, dictionary, dictionary_encoding).load()
    app, is_ipv6 = make_app(nlp, gpu_id), ":" in host
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        fail(f"Cannot listen on {host}, port {port}: {error}. Name another --host or --port.")
    # A reply is two writes, and the second would wait 40 ms for the first's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address = f"http://{f'[{host}]' if is_ipv6 else host}:{listener.getsockname()[1]}"
    typer.echo(f"Serving {model} at {address} (press Ctrl+C to stop)", err=True)
    # No access log, since a URL may hold a user's text.
    config = uvicorn.Config(
        app, access_log=False, log_level="warning", timeout_graceful_shutdown=STOP_SECONDS
    )
    with suppress(KeyboardInterrupt):  # uvicorn raises it again, once it has stopped.
        uvicorn.Server(config).run([listener])
