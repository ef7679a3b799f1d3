"""Give a sample or a material another name, or merge it into the one that has that name."""

from app.errors import NotFoundError, RefusedError
from app.intake.names import clean_name
from app.intake.size_limits import MAX_NAME_CHARACTERS
from app.notices import Message
from app.services.recording.entries import Noun, Step
from app.services.recording.intent import require_reason
from app.services.recording.recipes import Written, nesting_fault
from app.services.recording.replay import Log, Owners
from app.services.recording.writing import attempt, commit, listed, next_change
from app.store import log, lookup
from app.store.database import Database
from app.store.record_kinds import RECIPE

BAD_NAME = Message("bad_name", "Give a new name of 1 to {most} characters.")
_TAKEN = 'There is a {noun} "{name}" already. If the two are one, '
NAME_TAKEN = Message(
    "name_taken", _TAKEN + "merge them with --merge.", page=_TAKEN + 'tick "Merge them".'
)


def rename(
    database: Database, noun: Noun, old: str, new: str, author: log.Author, *, merge: bool = False
) -> str:
    """Move all that is in force to the new name, and say what moved.

    Files may go on using the old name. A sample that is the only one of its own material takes
    the material with it.
    """
    require_reason(author)
    old, new = clean_name(old), clean_name(new)
    if not 0 < len(new) <= MAX_NAME_CHARACTERS or new == old:
        raise RefusedError(BAD_NAME(most=MAX_NAME_CHARACTERS))
    with database.writing() as connection:
        names = lookup.names_in_force(connection, noun)
        if old not in names:
            raise NotFoundError(lookup.unknown_name(connection, noun, old))
        if (merges := new in names) and not merge:
            raise RefusedError(NAME_TAKEN(noun=noun, name=new))
        renamed: list[tuple[Noun, str, str]] = [(noun, old, new)]
        samples = lookup.samples_of(connection, old)
        if noun == "sample":
            material = lookup.material_of(connection, new) or new
            is_free = merges or new not in lookup.names_in_force(connection, "material")
            if samples == [old] and is_free and material != old:
                renamed.append(("material", old, material))
            samples = [old, new]
        step = Step(next_change(connection, "rename", f"{noun} {old} → {new}"), renamed=renamed)
        difference, _, records = attempt(Log(connection), step, Owners(frozenset(samples), True))
        if wrong := nesting_fault([Written.of(e, []) for e in records if e.kind is RECIPE]):
            raise RefusedError(wrong[0])
        number = commit(connection, step, difference, author)
    done = f'Merged "{old}" into "{new}"' if merges else f'Renamed "{old}" to "{new}"'
    return f"{done}, with {listed(difference.ended)} (change {number})."
