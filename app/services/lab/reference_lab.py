"""The lab on whose scale predictions are given."""

from app.services.lab.snapshot import Lab

_ESTABLISHED_SAMPLES = 10


def reference_labs(lab: Lab, chosen: str | None) -> dict[str, str]:
    """Return the reference lab for each kind of reading.

    It is the one chosen, if that has made such readings. Otherwise it is the first lab to have
    measured ten samples, so that the scale does not move when another takes over, or else the one
    with the most. Readings that name no source count as one lab's.
    """
    references = {}
    for kind, readings in lab.readings.items():
        sources = readings.drop_duplicates(["sample_id", "source"])["source"]
        if chosen in set(sources):
            references[kind] = str(chosen)
        elif len(sources):
            so_far = sources.groupby(sources).cumcount().clip(upper=_ESTABLISHED_SAMPLES - 1)
            references[kind] = sources.iloc[so_far.argmax()]
    return references
