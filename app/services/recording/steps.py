"""What each kind of change does to the records in force. No database is involved.

Storing a change and replaying the log after an undo both come here, so they cannot disagree.
"""

from collections import defaultdict
from dataclasses import replace

from app.intake.validate import RISES
from app.services.recording.compare import (
    Facts,
    measured,
    says_all_of,
    suspicion_of,
    suspicions_of,
    violation_in,
)
from app.services.recording.entries import LogEntry, Outcome, Records, Step, Target
from app.services.recording.recipes import settle_recipe, with_component_renamed
from app.services.recording.samples import settle_sample
from app.store.record_kinds import (
    LABEL,
    LIMIT,
    OF_SAMPLES,
    PICTURE,
    READINGS,
    RECIPE,
    TABLE_READINGS,
    TG,
    VISCOSITY,
    Kind,
)


def aim(records: Records, step: Step) -> None:
    """Give a step's targets the lineages that they have in the records it was made against."""
    taken: set[LogEntry] = set()
    for target in step.targets:
        alike = [
            entry
            for entry in records.standing.get(target.entry.slot, ())
            if entry.facts == target.entry.facts and entry not in taken
        ]
        alike.sort(key=lambda e: (e.id != target.entry.id, e.change.id != target.entry.change.id))
        taken.update(alike[:1])
        target.lineage = frozenset(alike[0].lineage if alike else ())


def apply(records: Records, step: Step) -> Outcome:
    """Change the records as the step asks. What does not fit is left out, with its fault."""
    outcome, action = Outcome(), step.change.action
    if step.change.follows and not _use_picture(records, step):
        return outcome
    emptied = _withdraw(records, step) | _drop_misread(records, step, outcome)
    for target, new in step.edited:
        _edit(records, step, outcome, target, new)
    for entry in step.added:
        if entry.kind is LIMIT:
            _displace_limit(records, step, entry)
        if entry.kind is not LABEL or not records.label(entry.owner):
            records.standing[entry.slot].append(entry.entered())
    for target in step.confirmed:
        for entry in _found(records, target):
            if entry.confirmed_in is None and says_all_of(target.entry.facts, entry.facts):
                records.replace(entry, replace(entry, confirmed_in=step.change.id))
    for noun, old, name in step.renamed:
        (_rename_sample if noun == "sample" else _rename_material)(records, old, name)
        records.note_new_name(noun, old, name)
    for sample in emptied:
        if (label := records.label(sample)) and not records.readings(sample):
            records.replace(label, None, action)
    _take_offers(records, step, outcome)
    mended = [*(target.entry for target in step.ended), *(old for old, _ in outcome.replaced)]
    for sample in dict.fromkeys(entry.owner for entry in mended if entry.kind is VISCOSITY):
        _judge_curves_again(records, step, sample)
    return outcome


def _displace_limit(records: Records, step: Step, new: LogEntry) -> None:
    """A limit replaces whichever one stands on its side, even one that an undo brought back."""
    for old in list(records.standing[new.slot]):
        if all(old.facts.get(name) == new.facts.get(name) for name in LIMIT.conditions):
            records.replace(old, None, step.change.action)


def _judge_curves_again(records: Records, step: Step, sample: str) -> None:
    """One wrong point makes a whole curve rise. Once it is mended, the others are cleared."""
    points = list(records.standing[VISCOSITY, sample])
    if step.is_from_rows or len(points) < 2 or not any(p.suspicion == RISES for p in points):
        return
    for point, found in zip(
        points, suspicions_of(VISCOSITY, [p.facts for p in points]), strict=True
    ):
        is_open = point.suspicion == RISES or (found == RISES and point.change.id == step.change.id)
        if is_open and not point.confirmed_in and found != point.suspicion:
            records.replace(point, point.changed(suspicion=found), step.change.action)


def _use_picture(records: Records, step: Step) -> bool:
    """Mark the picture that a step's curves are from as used. Return whether it is in force."""
    for picture in records.standing[PICTURE, ""]:
        if picture.change.id == step.change.follows:
            used_in = picture.confirmed_in or step.change.id
            records.replace(picture, replace(picture, confirmed_in=used_in))
            return True
    return False


def _found(records: Records, target: Target) -> list[LogEntry]:
    """The records that descend from the same offers, under whatever name they now stand."""
    kind = target.entry.kind
    own = [e for e in records.standing.get(target.entry.slot, ()) if e.lineage & target.lineage]
    # A limit that was replaced under a name that is undone must not leave the material with none.
    if own or not records.has_moved or kind is LIMIT:
        return own
    return [entry for entry in records if entry.kind is kind and entry.lineage & target.lineage]


def _withdraw(records: Records, step: Step) -> set[str]:
    """Return the samples that go too, if nothing is left of them."""
    pointed = [entry for target in step.ended for entry in _found(records, target)]
    whole = [entry for slot in step.cleared for entry in records.standing.get(slot, ())]
    if step.picture:
        whole += [e for e in records if e.kind is TG and e.carried.get("image_id") == step.picture]
    for entry in dict.fromkeys([*pointed, *whole]):
        if entry.kind is not LABEL:
            records.replace(entry, None, step.change.action)
    if step.change.action != "retract":
        pointed = [entry for entry in pointed if entry.kind is LABEL]
    return {entry.owner for entry in (*pointed, *whole) if entry.kind in OF_SAMPLES}


def _drop_misread(records: Records, step: Step, outcome: Outcome) -> set[str]:
    emptied = set()
    for wrong in step.misread:
        kind, owner = wrong.kind, records.name_now("sample", wrong.owner)
        for old in records.standing.get((kind, owner), ()):
            if says_all_of(old.facts, wrong.facts):
                gone = wrong.facts.keys() - kind.conditions
                facts = {name: fact for name, fact in old.facts.items() if name not in gone}
                if kind is LABEL:
                    facts = {"material": (owner, "")} | facts
                new = _revised(old, facts, step) if measured(kind, facts) else None
                records.replace(old, new)
                outcome.replaced.append((old, new))
                emptied |= set() if new else {owner}
                break
    return emptied


def _revised(old: LogEntry, facts: Facts, step: Step) -> LogEntry:
    if old.kind is LABEL:
        return old.changed(facts=facts)
    suspicion = suspicion_of(old.kind, facts) if old.kind in TABLE_READINGS else old.suspicion
    confirmed_in = old.confirmed_in if says_all_of(old.facts, facts) and suspicion else None
    return old.changed(
        facts=facts, change=step.change, suspicion=suspicion, confirmed_in=confirmed_in
    )


def _edit(records: Records, step: Step, outcome: Outcome, target: Target, new: LogEntry) -> None:
    """An edit is of the values that it changed, and of a record that is there."""
    seen, kind = target.entry.facts, new.kind
    changed = {name: fact for name, fact in new.facts.items() if seen.get(name) != fact}
    cleared = seen.keys() - new.facts.keys()
    found = _found(records, target)
    for old in found:
        facts = {name: fact for name, fact in old.facts.items() if name not in cleared}
        facts |= {name: fact for name, fact in changed.items() if name in facts or name not in seen}
        if kind is not LABEL and (old.facts, facts) == (seen, new.facts):
            revised = replace(new, id=None, owner=old.owner, lineage=old.lineage)
        elif facts == old.facts or violation_in(kind, facts):
            continue
        else:
            revised = _revised(old, facts, step)
        old.lineage.add(new)
        records.replace(old, revised if measured(kind, facts) else None, step.change.action)
        outcome.replaced.append((old, revised))
    if (
        not found
        and step.change.action == "import"
        and kind in READINGS
        and measured(kind, changed)
    ):
        # A completion in format 0001, whose rows alone tell what it brought.
        conditions = {name: new.facts[name] for name in kind.conditions if name in new.facts}
        records.standing[new.slot].append(new.entered(facts=conditions | changed))


def _take_offers(records: Records, step: Step, outcome: Outcome) -> None:
    readings = defaultdict(list)
    for offer in step.offered:
        if offer.kind in READINGS:
            readings[offer.owner].append(offer)
    for offer in step.offered:
        if offer.kind is LABEL:
            settle_sample(records, step, outcome, offer, readings[offer.owner])
        elif offer.kind is RECIPE:
            settle_recipe(records, step, outcome, offer)


def _rename_sample(records: Records, old: str, new: str) -> None:
    """In a merger the readings become replicates, and the sample that stays keeps its details."""
    mine, theirs = records.label(old), records.label(new)
    if mine and theirs:
        stated = dict(fact for fact in theirs.facts.items() if fact != ("material", (new, "")))
        others = dict(fact for fact in mine.facts.items() if fact != ("material", (old, "")))
        facts = theirs.facts | others | stated
        records.replace(theirs, theirs.changed(facts=facts, lineage=theirs.lineage | mine.lineage))
        records.replace(mine, None)
        if (source := mine.facts.get("source")) and source != facts["source"]:
            for reading in records.readings(old):
                records.replace(reading, reading.changed(facts={"source": source} | reading.facts))
    for kind in OF_SAMPLES:
        _move(records, kind, old, new)


def _rename_material(records: Records, old: str, new: str) -> None:
    for entry in records:
        if entry.kind is LABEL and entry.facts["material"][0] == old:
            records.replace(entry, entry.changed(facts=entry.facts | {"material": (new, "")}))
    for recipes in (records.standing, records.retracted, records.corrected):
        for (kind, _), entries in recipes.items():
            if kind is RECIPE:
                entries[:] = (with_component_renamed(entry, {old: new}) for entry in entries)
    for kind in (RECIPE, LIMIT):
        _move(records, kind, old, new)


def _move(records: Records, kind: Kind, old: str, new: str) -> None:
    """What the new owner already has is not doubled."""
    there = list(records.standing[kind, new])
    for entry in records.standing.pop((kind, old), ()):
        if twin := next((other for other in there if other.facts == entry.facts), None):
            there.remove(twin)
            twin.lineage.update(entry.lineage)
        else:
            records.standing[kind, new].append(entry.changed(owner=new))
    for withdrawn in (records.retracted, records.corrected):
        withdrawn[kind, new] += (e.changed(owner=new) for e in withdrawn.pop((kind, old), ()))
