"""Point out names that are new, above all those that are nearly an old one."""

import re
from collections.abc import Iterable

import pandas as pd
from sqlalchemy import Connection

from app.notices import Message, Notice, Severity
from app.store.lookup import names_in_force, newest_sample_names

_APART = '"{name}" is stored as a new {noun}, apart from "{near}". If they are one, '
NEAR_NAME = Message(
    "near_name",
    _APART + "merge them with ashcast rename.",
    page=_APART + "use the old name, or merge them under Rename.",
    api=_APART + "have them merged.",
)
NEW_MATERIALS = Message("new_material", "New {materials}: {names}.", Severity.NOTE)

_MOST_NAMED, _MOST_SAMPLES_COMPARED = 10, 20_000
_MARKS = re.compile(r"[^\w\n]+")
# Between two digits a mark counts: "1-12" is not "11-2".
_IDLE = re.compile(r" (?:(?!\d)|(?<!\d ))")


def new_names(connection: Connection, labels: pd.DataFrame, blends: list[str]) -> list[Notice]:
    """Return the notices on the names of labels and recipes that are about to be stored."""
    if labels.empty and not blends:
        return []
    old = names_in_force(connection, "material")
    known = set(old)
    new = [
        name for name in dict.fromkeys([*labels["material"].tolist(), *blends]) if name not in known
    ]
    named = set(labels["material"][labels["material"] != labels["sample"]])
    notices = _near("material", new, old, among_new=named)
    pointed_out = {notice.argument("name") for notice in notices}
    if len(labels):
        samples = [name for name in labels["sample"].tolist() if name not in pointed_out]
        rivals = newest_sample_names(connection, _MOST_SAMPLES_COMPARED, samples)
        notices += _near("sample", samples, rivals)
    if new:
        more = f" and {len(new) - _MOST_NAMED:,} more" if len(new) > _MOST_NAMED else ""
        names = ", ".join(f'"{name}"' for name in new[:_MOST_NAMED]) + more
        notices.insert(
            0, NEW_MATERIALS(materials="materials" if new[1:] else "material", names=names)
        )
    return notices


def _near(
    noun: str, names: Iterable[str], old: list[str], among_new: Iterable[str] = ()
) -> list[Notice]:
    """`among_new` are also compared with each other."""
    known, rivals = set(old), set(among_new)
    new = [name for name in names if name not in known and (old or name in rivals)]
    spelt = dict(zip(_skeletons(old), old, strict=True)) if new else {}
    notices = []
    for name, key in zip(new, _skeletons(new), strict=True):
        if (near := spelt.get(key, name)) != name and key:
            notices.append(NEAR_NAME(name=name, noun=noun, near=near))
        elif name in rivals:
            spelt[key] = name
    return notices


def _skeletons(names: list[str]) -> list[str]:
    """Return the names without case, spaces and punctuation."""
    spaced = _MARKS.sub(" ", "\n".join(names).casefold().replace("_", " "))
    return _IDLE.sub("", spaced).split("\n") if names else []
