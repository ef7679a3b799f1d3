"""The baseline: the curve extraction of the sludge and coal co-combustion paper."""

import cv2
import numpy as np

from app.arrays import Floats
from app.digitizer.page.prepare import Pixels

# Eq. 2 prints 0.144 for blue. The weights must total 1, and ITU-R BT.601 has 0.114.
_GREY_WEIGHTS = np.array([0.299, 0.587, 0.114])


def grayscale(rgb: Pixels) -> Pixels:
    """Return eq. 2."""
    return np.rint(rgb @ _GREY_WEIGHTS).astype(np.uint8)


def threshold(grey: Pixels) -> Pixels:
    """Apply eq. 3 with Otsu's threshold, and reversed: as printed it selects the paper."""
    return cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1].view(bool)


def extract(rgb: Pixels) -> tuple[Floats, Floats]:
    """Return the columns that hold dark pixels, and the mean row of those pixels in each."""
    dark = threshold(grayscale(rgb))
    counts = dark.sum(axis=0)
    columns = np.flatnonzero(counts)
    return columns.astype(float), (np.arange(len(dark)) @ dark)[columns] / counts[columns]
