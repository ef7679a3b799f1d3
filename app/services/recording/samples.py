"""Take what a change offers of one sample: its label first, then each kind of reading."""

from dataclasses import replace
from itertools import groupby

from app.notices import Message
from app.services.recording.compare import Facts, differences, says_all_of, written
from app.services.recording.entries import LogEntry, Outcome, Records, Step
from app.services.recording.reconcile import (
    DIFFERS,
    Comparison,
    corrected_since,
    stays_withdrawn,
    with_advice,
)
from app.store.record_kinds import ASH, LABEL
from app.vocabulary import FLUXES, OXIDES

OTHER_LABEL = with_advice("conflict", DIFFERS, replicate=False)
FORMER_NAME = Message(
    "former_name", 'The {noun} "{old}" is now called "{new}", and is stored under that name.'
)
NOTHING_TO_COMPLETE = Message(
    "nothing_to_complete",
    'There is no sample "{sample}" yet, and chlorine, loss on ignition or trace oxides alone make'
    " no analysis. Check the name, or give its main oxides too.",
)
MAIN_OXIDES = (*OXIDES, *FLUXES)


def settle_sample(
    records: Records, step: Step, outcome: Outcome, said: LogEntry, readings: list[LogEntry]
) -> None:
    """Take an offered label and the readings that come with it, as far as they fit."""
    name, facts = _under_names_now(records, outcome, said)
    restore = said.owner in step.restore or name in step.restore
    is_new = (label := records.label(name)) is None
    if label is None:
        if readings and all(r.kind is ASH and not r.facts.keys() & MAIN_OXIDES for r in readings):
            outcome.notices.append(NOTHING_TO_COMPLETE(sample=name))
            return
        label = _first_label(records, said, name, facts)
        records.standing[label.slot].append(label)
    else:
        row = replace(said, owner=name, facts=facts)
        if not restore:
            facts = _not_corrected(records, outcome, label, row)
        # A second lab's readings leave the sample its first source.
        kept = {"source"} & label.facts.keys() if readings else set()
        stated = {key: fact for key, fact in facts.items() if key not in kept}
        label.lineage.add(said)
        label = _amended(records, step, outcome, label, replace(row, facts=stated))
    source, inherited = ({k: f[k] for k in ("source",) if k in f} for f in (facts, label.facts))
    for kind, offers in groupby(readings, lambda reading: reading.kind):
        rows = [(offer, replace(offer, owner=name, facts=source | offer.facts)) for offer in offers]
        Comparison(records, step, outcome, (kind, name), restore, inherited).settle(rows)
    standing = records.readings(name)
    if is_new and readings and not standing:
        # A retracted sample that is still in the daily sheet stays retracted.
        records.replace(label, None)
    elif (
        step.corrects
        and source
        and standing
        and all(says_all_of(r.facts, source) for r in standing)
    ):
        records.replace(label, label.changed(facts=label.facts | source), step.change.action)
        for reading in standing:
            own = {key: fact for key, fact in reading.facts.items() if key != "source"}
            records.replace(reading, reading.changed(facts=own))


def _under_names_now(records: Records, outcome: Outcome, said: LogEntry) -> tuple[str, Facts]:
    name, facts = records.name_now("sample", said.owner), said.facts
    if name != said.owner:
        outcome.notices.append(FORMER_NAME(noun="sample", old=said.owner, new=name))
    if "material" in facts:
        old = facts["material"][0]
        if (new := records.name_now("material", old)) != old:
            outcome.notices.append(FORMER_NAME(noun="material", old=old, new=new))
            facts = facts | {"material": (new, "")}
    return name, facts


def _first_label(records: Records, said: LogEntry, name: str, facts: Facts) -> LogEntry:
    """A sample whose last reading was retracted is still the same sample."""
    if earlier := records.retracted.get((LABEL, name)):
        stated = {key: fact for key, fact in facts.items() if (key, fact[0]) != ("material", name)}
        facts = earlier[-1].facts | stated
        label = earlier[-1].changed(lineage=earlier[-1].lineage | {said})
    else:
        label = said.entered(owner=name)
    material = records.name_now("material", facts.get("material", (name,))[0])
    return replace(label, facts=facts | {"material": (material, "")})


def _not_corrected(records: Records, outcome: Outcome, label: LogEntry, row: LogEntry) -> Facts:
    corrected = [old.facts for old in records.corrected.get(label.slot, ())]
    if not corrected:
        return row.facts
    names = corrected_since(row, [label.facts], corrected)
    if told := [
        written(row.facts[n]) for n in names if (n, row.facts[n][0]) != ("material", row.owner)
    ]:
        outcome.notices.append(stays_withdrawn(row, told))
    return {name: fact for name, fact in row.facts.items() if name not in names}


def _amended(
    records: Records, step: Step, outcome: Outcome, label: LogEntry, row: LogEntry
) -> LogEntry:
    """Return the label in force, once the row has completed or corrected it."""
    # A sample that is a material of its own has named none yet.
    own = ("material", (label.owner, ""))
    old = dict(fact for fact in label.facts.items() if fact != own)
    new = dict(fact for fact in row.facts.items() if fact != own or step.corrects)
    changed = differences(old, new)
    if changed and not step.corrects:
        for name in changed:
            problem = OTHER_LABEL(
                new=written(new[name]), old=written(old[name]), sample=label.owner,
                change=label.change.id,
            )  # fmt: skip
            outcome.refuse(row, name, problem)
        return label
    # An export knows the sample from before the TG run that brought it here.
    known_since = label.carried.get("recorded_at", label.change.made_at)
    is_older = row.carried.get("recorded_at", known_since) < known_since
    if says_all_of(label.facts, new) and not is_older:
        return label
    amended = label.changed(facts=label.facts | new)
    if is_older:
        amended = replace(amended, change=row.change, carried=row.carried)
    records.replace(label, amended, step.change.action)
    outcome.replaced += [(label, amended)] if changed else []
    return amended
