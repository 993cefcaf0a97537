"""The server's routes. No reply to a bad request, and no log, repeats a user's text."""

import asyncio
import logging
from codecs import BOM_UTF8
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, nullcontext
from functools import partial
from importlib.metadata import version
from importlib.resources import read_text
from traceback import format_tb
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import ValidationError
from spacy.language import Language
from starlette.requests import ClientDisconnect

from spacy_zh_attn_ner.annotate.fields import to_line
from spacy_zh_attn_ner.annotate.server import schema
from spacy_zh_attn_ner.annotate.server.batcher import Batcher, OverloadError
from spacy_zh_attn_ner.annotate.texts import annotate_texts
from spacy_zh_attn_ner.doc.tokenizer import CharTokenizer
from spacy_zh_attn_ner.pipeline.factory import DISTRIBUTION
from spacy_zh_attn_ner.util.gpu import require_gpu

BODY_SECONDS = 30
_PROBLEMS = {
    400: "The body is not JSON.",
    408: f"The body took over {BODY_SECONDS} seconds to arrive.",
    413: f"A request may have {schema.MAX_BODY_BYTES:,} bytes, {schema.MAX_TEXTS:,} texts and "
    f"{schema.MAX_CHARACTERS:,} characters at most. Split it.",
    422: 'The body must be like {"texts": ["…", "…"]}.',
    503: "The server has too much work. Try again in a moment.",
}
_BODY = {"content": {"application/json": {"schema": schema.Texts.model_json_schema()}}}
_RESPONSES: Any = {
    200: {"model": list[schema.AnnotatedText], "description": "A row for each text."},
    **{code: {"model": schema.Problem, "description": text} for code, text in _PROBLEMS.items()},
}


def make_app(nlp: Language, gpu_id: int = -1) -> FastAPI:
    # The choice of a GPU holds for one thread only.
    thread = ThreadPoolExecutor(
        1, initializer=partial(require_gpu, gpu_id) if gpu_id >= 0 else None
    )
    batcher = Batcher(partial(_annotate, nlp), thread)
    page = read_text(__package__, "page.html", encoding="utf-8")

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with thread:
            await batcher.annotate(["王芳在北京。"])  # The first text pays for what is set up late.
            yield

    app = FastAPI(title=DISTRIBUTION, version=version(DISTRIBUTION), lifespan=lifespan)

    @app.post("/annotate", responses=_RESPONSES, openapi_extra={"requestBody": _BODY})
    async def annotate(request: Request) -> Response:
        """Finds the entities in each text."""
        texts = _parse(await _read_body(request))
        try:
            lines = await batcher.annotate(texts)
        except OverloadError:
            raise HTTPException(503, _PROBLEMS[503], {"Retry-After": "1"}) from None
        except Exception as error:  # Its message may quote the text.
            trace = "".join(format_tb(error.__traceback__))
            logging.getLogger("uvicorn.error").error("%s in\n%s", type(error).__name__, trace)
            raise HTTPException(500, "The model failed on these texts.") from None
        return Response(b"[%b]" % b",".join(lines), media_type="application/json")

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once the model is loaded."""
        return {"status": "ok"}

    @app.get("/", include_in_schema=False)
    async def home() -> HTMLResponse:
        return HTMLResponse(page)

    return app


def _annotate(nlp: Language, texts: Sequence[str]) -> list[bytes]:
    # With words for tokens the vocabulary would grow without end. Characters are few.
    with nullcontext() if isinstance(nlp.tokenizer, CharTokenizer) else nlp.memory_zone():
        return [to_line(row).rstrip() for row in annotate_texts(nlp, texts)]


async def _read_body(request: Request) -> bytes:
    if int(request.headers.get("content-length", 0)) > schema.MAX_BODY_BYTES:
        raise _problem(413)
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > schema.MAX_BODY_BYTES:
                    raise _problem(413)
    except TimeoutError, ClientDisconnect:
        raise _problem(408) from None
    return bytes(body).removeprefix(BOM_UTF8)


def _parse(body: bytes) -> list[str]:
    try:
        texts = schema.Texts.model_validate_json(body).texts
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "too_long":
            raise _problem(413) from None
        if first["type"] == "json_invalid":
            raise HTTPException(400, f"{first['msg']}. Send JSON in UTF-8.") from None
        where = ".".join(map(str, first["loc"])) or "body"
        raise HTTPException(422, f"{_PROBLEMS[422]} {where}: {first['msg']}.") from None
    if sum(map(len, texts)) > schema.MAX_CHARACTERS:
        raise _problem(413)
    return texts


def _problem(status: int) -> HTTPException:
    return HTTPException(status, _PROBLEMS[status])
