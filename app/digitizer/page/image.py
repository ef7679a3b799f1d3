"""Checks and decodes a picture file."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image, ImageOps

from app.errors import RefusedError

MAX_PIXELS = 40_000_000  # An A4 page at 600 dpi has 35 million.
_FORMATS = ("PNG", "JPEG", "TIFF", "WEBP", "BMP")
_TOO_LARGE = f"The picture has over {MAX_PIXELS:,} pixels. Crop it to the plot, or scale it down."


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=_FORMATS)
            if image.width * image.height > MAX_PIXELS:
                raise RefusedError(_TOO_LARGE)
            if image.format == "TIFF" and getattr(image, "is_animated", False):
                raise RefusedError("The TIFF has several pages. Save each plot as its own file.")
            yield image
    except Image.DecompressionBombError:
        raise RefusedError(_TOO_LARGE) from None
    except (OSError, SyntaxError, ValueError, TypeError, EOFError) as error:
        raise RefusedError(
            "The file is damaged, or is not a PNG, JPEG, TIFF, WebP or BMP picture. Save it again."
        ) from error


def check_image(data: bytes) -> None:
    """Refuse a picture that is past the pixel limit, before decoding it, or that is corrupt."""
    with _opened(data) as image:
        image.load()


def decode(data: bytes) -> Image.Image:
    """Return the picture in RGB, upright, with any transparency flattened onto white."""
    with _opened(data) as image:
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I;16"):
            # Pillow's own conversion clips 16-bit greys instead of scaling them.
            return image.point(lambda grey: grey / 257).convert("RGB")
        if not image.has_transparency_data:
            return image.convert("RGB")
        layer = image.convert("RGBA")
        flat = Image.new("RGB", image.size, "white")
        flat.paste(layer, mask=layer)
        flat.info = {"Software": image.info.get("Software", "")}
        return flat
