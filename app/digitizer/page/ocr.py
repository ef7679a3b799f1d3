"""Reads one line of text with the recogniser that ships inside RapidOCR.

The model file is run directly. RapidOCR's own loader fetches a model whose file is absent or
fails its checksum, and pads each crop to 320 pixels, five times the width of a tick label.
"""

import unicodedata
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

import cv2
import numpy as np

from app.digitizer.page.prepare import Box, Pixels
from app.errors import RefusedError

_MODEL = "PP-OCRv6_rec_small.onnx"
_HEIGHT_PX = 48
_MAX_WIDTH_PX = 1200


class OcrText(NamedTuple):
    text: str
    confidence: float


@cache
def _recogniser() -> tuple[Any, list[str]]:
    import onnxruntime

    path = files("rapidocr") / "models" / _MODEL
    if not path.is_file():
        raise RefusedError(f"The installed RapidOCR lacks {_MODEL}. Install rapidocr 3.10.")
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # The crops are too small to share between threads.
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
    alphabet = session.get_modelmeta().custom_metadata_map["character"].splitlines()
    return session, ["", *alphabet, " "]


def read_line(ink: Pixels, box: Box, turns: int = 0) -> OcrText:
    """Return the text in a box, after `turns` quarter turns clockwise."""
    crop = np.rot90(ink[box.grown(1).area], -turns).astype(np.float32)
    margin = max(1, round(0.16 * len(crop)))
    crop = np.pad(crop / max(crop.max(), 1), ((margin, margin), (2 * margin, 2 * margin)))
    width = int(np.clip(crop.shape[1] * _HEIGHT_PX / len(crop), 24, _MAX_WIDTH_PX))
    smoothing = cv2.INTER_AREA if len(crop) > _HEIGHT_PX else cv2.INTER_CUBIC
    sized = cv2.resize(crop, (width, _HEIGHT_PX), interpolation=smoothing)
    return _recognise(np.rint(255 * sized.clip(0, 1)).astype(np.uint8).tobytes())


@lru_cache(256)  # Panels repeat their labels, and each mend reads its picture again.
def _recognise(pixels: bytes) -> OcrText:
    session, alphabet = _recogniser()
    crop = np.frombuffer(pixels, np.uint8).reshape(_HEIGHT_PX, -1).astype(np.float32)
    batch = np.repeat((1 - crop / 127.5)[None, None], 3, axis=1)
    chances = session.run(None, {session.get_inputs()[0].name: batch})[0][0]
    best = chances.argmax(axis=1)
    kept = (best != 0) & (np.diff(best, prepend=0) != 0)  # CTC: drop blanks and repeats.
    text = unicodedata.normalize("NFKC", "".join(alphabet[i] for i in best[kept])).strip()
    return OcrText(text, float(chances.max(axis=1)[kept].mean()) if text else 0.0)
