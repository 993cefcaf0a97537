"""Reads and writes rows as Parquet. It needs the `ray` extra."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq

from spacy_zh_attn_ner.annotate.fields import ADDED, Row
from spacy_zh_attn_ner.files.json_rows import Rows
from spacy_zh_attn_ner.files.source import Location
from spacy_zh_attn_ner.util.errors import InputError, OutputError

_TEXT, _NUMBER, _OFFSETS = pa.string(), pa.float64(), pa.list_(pa.list_(pa.int64()))
_SHARED = {"text": _TEXT, "label": _TEXT, "sentiment": _TEXT}
_ENT = _SHARED | {"start": pa.int64(), "end": pa.int64(), "confidence": _NUMBER, "id": _TEXT}
_ENTS = pa.list_(
    pa.struct(_ENT | {"inner": pa.bool_(), "sentiment_scores": pa.map_(_TEXT, _NUMBER)})
)
_CORE = {"score": _NUMBER, "mentions": _OFFSETS, "title_mentions": _OFFSETS, "evidence": _TEXT}
# Stated, since a part with no entities would otherwise have other types than the next.
_TYPES = {"ents": _ENTS, "title_ents": _ENTS, "core_entities": pa.list_(pa.struct(_SHARED | _CORE))}


def read_parquet(path: Path) -> tuple[pa.Schema, Rows]:
    def rows() -> Iterator[Row]:
        with _naming_damage(path), pq.ParquetFile(path) as file:
            yield from (row for batch in file.iter_batches(1000) for row in batch.to_pylist())

    with _naming_damage(path):
        schema = pq.read_schema(path)
    return schema, ((Location(path, n), row) for n, row in enumerate(rows(), start=1))


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is damaged, or is not Parquet: {error}") from None


def to_part(rows: list[Row], schema: pa.Schema | None) -> bytes:
    """Encodes annotated rows as a Parquet file. Columns keep their types from `schema`."""
    types = {field.name: field.type for field in schema or () if field.name not in ADDED} | _TYPES
    columns = {}
    for name in {name: None for row in rows for name in row}:
        try:
            columns[name] = pa.array([row.get(name) for row in rows], types.get(name))
        except (pa.ArrowException, UnicodeError, OverflowError) as error:
            raise OutputError(
                f"The field {name!r} does not fit a Parquet column: {error}"
            ) from None
    pq.write_table(pa.table(columns), sink := pa.BufferOutputStream())
    return sink.getvalue().to_pybytes()


def join_parts(parts: Iterable[bytes], target: Path) -> None:
    """Merges the parts into one file. They wait on disk, since the last may add a column."""
    with TemporaryDirectory(dir=target.parent) as folder:
        paths = list(_save(parts, Path(folder)))
        try:
            schemas = [pa.schema([]), *map(pq.read_schema, paths)]
            schema = pa.unify_schemas(schemas, promote_options="permissive")
        except pa.ArrowException as error:
            raise OutputError(f"A field does not fit one Parquet column: {error}") from None
        with pq.ParquetWriter(target, schema) as writer:
            for path in paths:
                writer.write_table(pq.read_table(path, schema=schema))


def _save(parts: Iterable[bytes], folder: Path) -> Iterator[Path]:
    for number, part in enumerate(filter(None, parts)):
        (path := folder / str(number)).write_bytes(part)
        yield path
