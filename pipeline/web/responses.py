"""The shapes of requests and responses that all the pages share."""

import json
import re
from collections.abc import AsyncIterator
from typing import Any

import pydantic
from fastapi import Response
from fastapi.responses import HTMLResponse, StreamingResponse

from pipeline import wording
from pipeline.analysis.report import template_environment

_TEMPLATES = template_environment("pipeline.web")
_TEMPLATES.globals.update(counted=wording.counted)
_TEMPLATES.filters.update(size=wording.size_text, commas="{:,}".format)

_FLAG = re.compile(r"(?<![\w'-])--[a-z][a-z-]*")
_FIELDS = {
    "--target": "Target",
    "--tiles": "Tiles",
    "--side": "Side",
    "--where": "Where",
    "--sort": "Sort",
    "--by": "Split by",
    "--level": "Level",
    "--zero": "the Zero rule",
    "--fractions": "the Fractions rule",
    "--negatives": "the Negatives rule",
}
"""What the pages call the fields that the commands have as flags."""


class Body(pydantic.BaseModel):
    """A POST's JSON. This checks only its shape: the puzzles' own readers check the values."""

    model_config = pydantic.ConfigDict(extra="forbid", strict=True)


def page(template: str, status: int = 200, /, **values: Any) -> Response:
    return html(_TEMPLATES.get_template(template).render(**values), status)


def in_page_words(message: str) -> str:
    return _FLAG.sub(lambda flag: _FIELDS.get(flag[0], flag[0]), message)


def html(text: str, status: int = 200) -> Response:
    # A file's name need not be UTF-8.
    return HTMLResponse(text.encode(errors="backslashreplace"), status)


def json_response(value: object, status: int = 200) -> Response:
    return Response(json.dumps(value), status, media_type="application/json")


async def streamed(chunks: AsyncIterator[str], media_type: str) -> Response:
    """The first chunk is awaited here, so that a bad request still gets its status."""
    first = await anext(chunks)

    async def all_chunks() -> AsyncIterator[str]:
        yield first
        async for chunk in chunks:
            yield chunk

    return StreamingResponse(all_chunks(), media_type=media_type)
