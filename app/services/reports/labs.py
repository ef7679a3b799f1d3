"""How the labs' melting tests differ from those of the reference lab."""

from app.learning.intervals import Z90
from app.melting.sources import source_offsets
from app.services.predicting.predictor import Predictor
from app.store.prediction_queries import Row
from app.store.record_kinds import MELTING
from app.vocabulary import MELTING_POINTS

LAB_COLUMNS = ("source", "reference", "tests", "quantity", "offset_c", "low_c", "high_c")


def lab_offsets(predictor: Predictor) -> list[Row]:
    """Return how much higher each lab reads each point than the reference, with a 90% interval."""
    version, reference = (
        predictor.live("melting"),
        predictor.scenes.reference_labs.get(MELTING.name, ""),
    )
    return [
        {
            "source": lab.source,
            "reference": lab.source == reference,
            "tests": lab.tests,
            "quantity": point,
        }
        | {
            name: round(float(offset_c + side * Z90 * std_c), 1)
            for name, side in (("offset_c", 0), ("low_c", -1), ("high_c", 1))
        }
        for lab in (source_offsets(version.fitted, reference) if version else ())
        for point, offset_c, std_c in zip(MELTING_POINTS, lab.offset_c, lab.std_c, strict=True)
    ]
