"""What the server takes and gives, for checking requests and for its OpenAPI docs."""

from pydantic import BaseModel, Field

MAX_TEXTS = 1000
MAX_CHARACTERS = 100_000
MAX_BODY_BYTES = 2**20


class Texts(BaseModel):
    texts: list[str] = Field(
        max_length=MAX_TEXTS,
        fail_fast=True,
        description=f"At most {MAX_CHARACTERS:,} characters in all.",
        examples=[["青禾茶社的服务太差了。"]],
    )


class Entity(BaseModel):
    text: str
    label: str
    start: int = Field(description="In code points.")
    end: int
    confidence: float | None
    sentiment: str | None
    sentiment_scores: dict[str, float] | None
    id: str | None = Field(None, description="From a dictionary.")
    inner: bool = Field(False, description="Whether it lies inside another entity.")


class CoreEntity(BaseModel):
    text: str
    label: str
    sentiment: str | None
    score: float
    mentions: list[tuple[int, int]]
    evidence: str


class AnnotatedText(BaseModel):
    text: str
    ents: list[Entity]
    core_entities: list[CoreEntity]


class Problem(BaseModel):
    detail: str
