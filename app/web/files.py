"""Files for the browser to save."""

from collections.abc import Iterable
from urllib.parse import quote

from fastapi import Response
from fastapi.responses import StreamingResponse


def download(name: str, content: bytes | Iterable[bytes]) -> Response:
    """Never shown in place: a lab's file could be a page with scripts of its own."""
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    pieces = [content] if isinstance(content, bytes) else content
    return StreamingResponse(pieces, headers=headers, media_type="application/octet-stream")
