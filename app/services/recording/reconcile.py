"""Compare offered readings with those in force: what is new, known, completed or in conflict."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

from app.notices import Message, Notice, Severity
from app.services.recording.compare import (
    Facts,
    basis_of,
    contradicted,
    differences,
    measured,
    merged,
    says_all_of,
    suspicion_of,
    violation_in,
    written,
)
from app.services.recording.entries import LogEntry, Outcome, Records, Slot, Step
from app.store.record_kinds import FUEL, TG


def with_advice(code: str, problem: str, *, replicate: bool = True) -> Message:
    """Return the message of a conflict, which ends with each front end's ways to settle it."""
    ways = (
        ("Use --correct --reason", ", or --replicate"),
        ("Save it as a correction", ", or as a replicate"),
        ('Use "on_conflict": "correct" and a "reason"', ', or "replicate"'),
    )
    command, page, api = (
        f"{problem} {correct} to replace it{f'{beside} if it is a second reading' * replicate}."
        for correct, beside in ways
    )
    return Message(code, command, page=page, api=api)


DIFFERS = '{new} conflicts with {old}, stored for sample "{sample}" by import {change}.'
CONFLICT = with_advice("conflict", DIFFERS)
OTHER_BASIS = with_advice(
    "conflict", '{new} does not fit {old} ({basis}), stored for sample "{sample}".'
)
OTHER_CURVE = with_advice(
    "conflict",
    'the curve conflicts with the one stored for "{sample}" from a file of this name'
    " (import {change}).",
)
_SEVERAL = 'Sample "{sample}" has {count} {plural} that this could correct'
WHICH_REPLICATE = Message(
    "which_replicate",
    _SEVERAL + " ({records}). Retract the wrong one and add the right one as a replicate.",
    page=_SEVERAL + ". Correct or retract the wrong one on the sample's page.",
)
IMPOSSIBLE_TOGETHER = Message(
    "impossible_together", "With the values already stored for this sample: {problem}"
)
_STAYS = '{what} of "{owner}" was withdrawn earlier, and stays so. To bring it back, '
STAYS_WITHDRAWN = Message(
    "stays_withdrawn",
    _STAYS + 'use --correct --reason with --restore "{owner}".',
    page=_STAYS + "tick it below, or undo the change that withdrew it.",
    api=_STAYS + 'send it alone, with "on_conflict": "correct".',
)
REPLICATE_RUN = Message(
    "replicate_run",
    '"{sample}" already has a run under these conditions: this is a replicate.',
    Severity.NOTE,
)


def stays_withdrawn(offered: LogEntry, values: list[str] | None = None) -> Notice:
    """Return the notice that an offered record, or some of its values, is not taken back."""
    what = "The " + ", ".join(f"value {value}" for value in values or ())
    return STAYS_WITHDRAWN(what=what if values else f"A {offered.kind.noun}", owner=offered.owner)


def corrected_since(offered: LogEntry, now: list[Facts], corrected: list[Facts]) -> list[str]:
    """Return the names of the offered facts that a correction has since replaced or cleared."""
    return [
        name
        for name, fact in offered.facts.items()
        if name not in offered.kind.conditions
        and not any(says_all_of(facts, {name: fact}) for facts in now)
        and any(says_all_of(facts, {name: fact}) for facts in corrected)
    ]


@dataclass
class Comparison:
    """One sample's offered readings of one kind, against its records of that kind."""

    records: Records
    step: Step
    outcome: Outcome
    slot: Slot
    restore: bool
    inherited: Facts
    """The sample's source, which is that of a reading with none of its own."""

    def __post_init__(self) -> None:
        self.kind = self.slot[0]
        self.before = list(self.records.standing[self.slot])
        self.unmatched = list(self.before)
        self.stale: list[LogEntry] = []

    def settle(self, offers: list[tuple[LogEntry, LogEntry]]) -> None:
        """Take each offer, given with its sample's name and source filled in, or refuse it."""
        if not self.unmatched and not self._withdrawn():
            for offer, row in offers:
                self._add(offer, row)
            return
        if self.kind is TG:
            for offer, row in offers:
                self._settle_run(offer, row)
            return
        left = [pair for pair in self._without_twins(offers) if not self._is_known(*pair)]
        left = [(offer, new) for offer, row in left if (new := self._not_withdrawn(row))]
        left = [pair for pair in left if not self._completes(*pair)]
        for number, (offer, row) in enumerate(left):
            self._settle_changed(offer, row, [later for _, later in left[number:]])
        if self.kind is FUEL and not self.step.replicate:
            self._across_bases([row for _, row in offers if row not in self.stale])

    def _said(self, old: LogEntry) -> Facts:
        return self.inherited | old.facts

    def _own(self, facts: Facts) -> Facts:
        return {name: fact for name, fact in facts.items() if self.inherited.get(name) != fact}

    def _withdrawn(self) -> list[LogEntry]:
        if self.restore:
            return []
        return self.records.retracted.get(self.slot, []) + self.records.corrected.get(self.slot, [])

    def _add(self, offer: LogEntry, row: LogEntry) -> None:
        self.records.standing[self.slot].append(
            offer.entered(owner=row.owner, facts=self._own(row.facts))
        )

    def _take(self, row: LogEntry, fits: Callable[[LogEntry], bool]) -> LogEntry | None:
        """Return the nearest record that fits, which no other row can then match."""
        nearest = next(iter(self._nearest(row, list(filter(fits, self.unmatched)))), None)
        if nearest:
            self.unmatched.remove(nearest)
        return nearest

    def _nearest(self, row: LogEntry, candidates: list[LogEntry]) -> list[LogEntry]:
        if len(candidates) < 2:
            return candidates
        apart = [
            (not self._same_conditions(old, row), len(differences(self._said(old), row.facts)))
            for old in candidates
        ]
        return [old for old, far in zip(candidates, apart, strict=True) if far == min(apart)]

    def _without_twins(
        self, offers: list[tuple[LogEntry, LogEntry]]
    ) -> list[tuple[LogEntry, LogEntry]]:
        """Two equal replicates need two twins."""
        by_facts = defaultdict(list)
        for old in reversed(self.unmatched):
            by_facts[frozenset(old.facts.items())].append(old)
        left = []
        for offer, row in offers:
            if twins := by_facts.get(frozenset(self._own(row.facts).items())):
                twins.pop().lineage.add(offer)
                self.outcome.known += 1
            else:
                left.append((offer, row))
        single = {old for twins in by_facts.values() for old in twins}
        self.unmatched = [old for old in self.unmatched if old in single]
        return left

    def _is_known(self, offer: LogEntry, row: LogEntry) -> bool:
        def fits(old: LogEntry) -> bool:
            said = self._said(old)
            is_whole = measured(self.kind, said) == measured(self.kind, row.facts)
            return (is_whole or not self.step.replicate) and says_all_of(said, row.facts)

        if old := self._take(row, fits):
            old.lineage.add(offer)
            self.outcome.known += 1
        return old is not None

    def _not_withdrawn(self, row: LogEntry) -> LogEntry | None:
        """Return the row without what someone has withdrawn; None if that is all of it."""
        if not (withdrawn := self._withdrawn()):
            return row
        if any(says_all_of(self._said(old), row.facts) for old in withdrawn):
            self.outcome.notices.append(stays_withdrawn(row))
            self.stale.append(row)
            return None
        now, corrected = (
            [self._said(old) for old in entries if self._rivals(old, row)]
            for entries in (self.unmatched, self.records.corrected.get(self.slot, []))
        )
        if not now or not (names := corrected_since(row, now, corrected)):
            return row
        self.outcome.notices.append(stays_withdrawn(row, [written(row.facts[n]) for n in names]))
        self.stale.append(row)
        facts = {name: fact for name, fact in row.facts.items() if name not in names}
        if not measured(self.kind, facts):
            return None
        return replace(row, facts=facts, suspicion=suspicion_of(self.kind, facts))

    def _completes(self, offer: LogEntry, row: LogEntry) -> bool:
        values = measured(self.kind, row.facts)
        is_contested = any(values & o.facts.keys() for o in self.unmatched if self._rivals(o, row))

        def fits(old: LogEntry) -> bool:
            if differences(self._said(old), row.facts):
                return False
            if self.step.replicate:
                return measured(self.kind, old.facts) == values and self._rivals_anyway(old, row)
            # With a condition blank on one side, only shared values show that it is the same test.
            shares = bool(values & old.facts.keys())
            return shares or (self._same_conditions(old, row) and not is_contested)

        if old := self._take(row, fits):
            self._supersede(old, offer, row)
        return old is not None

    def _settle_changed(self, offer: LogEntry, row: LogEntry, rest: list[LogEntry]) -> None:
        rivals = self._nearest(row, [old for old in self.unmatched if self._rivals(old, row)])
        if not self.step.corrects:
            rivals = [old for old in rivals if differences(self._said(old), row.facts)]
        if not rivals:
            self._add(offer, row)
        elif not self.step.corrects:
            self.unmatched.remove(rivals[0])
            self._conflict(rivals[0], row)
        elif len(rivals) > sum(self._rivals(rivals[0], later) for later in rest):
            self._refuse_several(row, rivals)
        else:
            self.unmatched.remove(rivals[0])
            self._supersede(rivals[0], offer, row)

    def _rivals(self, old: LogEntry, row: LogEntry) -> bool:
        return not self.step.replicate and self._rivals_anyway(old, row)

    def _rivals_anyway(self, old: LogEntry, row: LogEntry) -> bool:
        """Two versions of one reading: the same conditions, or a sheet's condition retyped."""
        changed = set(differences(self._said(old), row.facts))
        if "source" in changed and not measured(self.kind, row.facts) & old.facts.keys():
            return False
        same_sheet = old.change.file_name == self.step.change.file_name or self.step.corrects
        same_names = old.facts.keys() - {"source"} == row.facts.keys() - {"source"}
        if same_sheet and same_names and changed <= set(self.kind.conditions):
            return True
        unstated = ("atmosphere" in old.facts) != ("atmosphere" in row.facts)
        return self._same_conditions(old, row, but="atmosphere" if unstated else "")

    def _same_conditions(self, old: LogEntry, row: LogEntry, but: str = "") -> bool:
        one, other = (
            {
                name: e.facts[name]
                for name in self.kind.conditions
                if name in e.facts and name != but
            }
            for e in (old, row)
        )
        return len(one) == len(other) and says_all_of(one, other)

    def _supersede(self, old: LogEntry, offer: LogEntry, row: LogEntry) -> None:
        old.lineage.add(offer)
        if says_all_of(self._said(old), row.facts):
            self.outcome.known += 1
            return
        facts = self._own(merged(old.facts, row.facts))
        new = old.changed(
            facts=facts, change=row.change, suspicion=row.suspicion, confirmed_in=None,
            carried=row.carried, sheet=row.sheet, row=row.row,
        )  # fmt: skip
        if self.kind is not TG and measured(self.kind, facts) - row.facts.keys():
            if problem := violation_in(self.kind, facts):
                self.outcome.refuse(row, None, IMPOSSIBLE_TOGETHER(problem=problem))
                return
            new = new if row.suspicion else self._judged_with(old, new)
        self.records.replace(old, new, self.step.change.action)
        if differences(self._said(old), row.facts):
            self.outcome.replaced.append((old, new))

    def _judged_with(self, old: LogEntry, new: LogEntry) -> LogEntry:
        """Return a reading whose added values are beyond suspicion, judged with those it kept."""
        suspicion = suspicion_of(self.kind, new.facts)
        unchanged = suspicion is not None and suspicion == suspicion_of(self.kind, old.facts)
        if unchanged or (old.is_suspect and not self.step.corrects):
            return replace(new, suspicion=old.suspicion, confirmed_in=old.confirmed_in)
        return replace(new, suspicion=suspicion)

    def _conflict(self, old: LogEntry, row: LogEntry) -> None:
        said = self._said(old)
        for name in differences(said, row.facts):
            before = written(said[name]) if name in said else "iron as the other oxide"
            problem = CONFLICT(
                new=written(row.facts[name]), old=before, sample=row.owner, change=old.change.id
            )
            self.outcome.refuse(row, name, problem)

    def _refuse_several(self, row: LogEntry, rivals: list[LogEntry]) -> None:
        listed = ", ".join(f"{self.kind.name}:{old.id}" for old in rivals[:10])
        problem = WHICH_REPLICATE(
            sample=row.owner, count=len(rivals), plural=self.kind.plural, records=listed
        )
        self.outcome.refuse(row, None, problem)

    def _across_bases(self, rows: list[LogEntry]) -> None:
        """A fuel value on one basis rivals the same on another."""
        standing = list(self.records.standing[self.slot])
        taken = [entry for entry in standing if entry.change is self.step.change]
        given, in_force = ([entry.facts for entry in entries] for entries in (rows, standing))
        for old in standing if taken else ():
            clashes = dict(contradicted(old.facts, given, in_force))
            if clashes and self.step.corrects:
                facts = {name: fact for name, fact in old.facts.items() if name not in clashes}
                rest = old.changed(facts=facts) if measured(FUEL, facts) else None
                self.records.replace(old, rest, self.step.change.action)
                self.outcome.replaced.append((old, rest))
            elif clashes:
                basis = basis_of(old.facts).replace("_", " ")
                for name, number in clashes.items():
                    new, before = written(given[number][name]), written(old.facts[name])
                    problem = OTHER_BASIS(new=new, old=before, basis=basis, sample=old.owner)
                    self.outcome.refuse(rows[number], name, problem)
                self.records.standing[self.slot] = self.before
                return

    def _settle_run(self, offer: LogEntry, run: LogEntry) -> None:
        """Another file's run of a sample is a replicate. Another curve in one file is not."""
        curve = run.facts["curve_sha256"]
        standing = self.records.standing[self.slot]
        if twin := next((old for old in standing if old.facts["curve_sha256"] == curve), None):
            if differences(self._said(twin), run.facts) and not self.step.corrects:
                self._conflict(twin, run)
            else:
                self._supersede(twin, offer, run)
            return
        if any(old.facts["curve_sha256"] == curve for old in self._withdrawn()):
            self.outcome.notices.append(stays_withdrawn(run))
            return
        conditions = {name: run.facts[name] for name in TG.conditions if name in run.facts}
        alike = [old for old in self.unmatched if says_all_of(old.facts, conditions)]
        same_file = [old for old in alike if old.change.file_name == self.step.change.file_name]
        if self.step.corrects and len(rivals := same_file or alike) > 1:
            self._refuse_several(run, rivals)
        elif self.step.corrects and alike:
            self.unmatched.remove(rivals[0])
            self._supersede(rivals[0], offer, run)
        elif same_file and not self.step.replicate:
            self.outcome.refuse(
                run, None, OTHER_CURVE(sample=run.owner, change=same_file[-1].change.id)
            )
        else:
            self.outcome.notices += [REPLICATE_RUN(sample=run.owner)] if alike else []
            self._add(offer, run)
