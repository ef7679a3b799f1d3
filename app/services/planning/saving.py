"""Store a plan as a blend, as if its recipe had been imported."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from app.errors import RefusedError
from app.intake.names import clean_name
from app.intake.records import Table
from app.intake.size_limits import MAX_NAME_CHARACTERS
from app.intake.typed import TypedRow, Value, table_of
from app.notices import Message, Notice
from app.services.lab.recipes import Recipe
from app.services.limits.limit import Limit, check_compatible
from app.services.limits.standing import record_limits
from app.services.limits.state import LimitState
from app.services.planning.what_if import Trial, checked_shares, what_if
from app.services.predicting.predictor import Predictor
from app.services.recording.intent import FaultyRowsError, Intent, Receipt
from app.services.recording.tables import Upload, record_table
from app.store.database import Database, now
from app.store.log import Author, position
from app.store.prediction_queries import worst_verdicts
from app.vocabulary import STATUSES

NEW_RECIPE = Message("new_recipe", '"{blend}" had another recipe. This one is in force from now.')
LIMIT_SET = Message("limit_set", '"{blend}" is watched for {limit}.')
KEPT = Message(
    "limit_kept", "Its limit {limit} {now} with the old recipe, and {then} with this one."
)
WORSE = Message("limit_worse", KEPT.text)
TIGHTENED = Message("limit_tightened", "Its limit {old} is tightened to {new}.")
LOOSENED = Message("limit_loosened", "Its limit {old} is loosened to {new}.")
OVERTAKEN = Message(
    "overtaken", 'New data has just arrived, so "{blend}" was not saved. Try again.'
)


def blend_name(text: str) -> str:
    """Return a typed name for a blend, cleaned and checked."""
    name = clean_name(text)
    if not 0 < len(name) <= MAX_NAME_CHARACTERS:
        raise RefusedError(f"Give the blend a name of 1 to {MAX_NAME_CHARACTERS} characters.")
    return name


@dataclass(frozen=True)
class Saving:
    """A recipe to be stored with some limits, checked against the data as it is now."""

    name: str
    shares_pct: dict[str, float]
    basis: str
    limits: tuple[Limit, ...]
    trial: Trial
    """Held against these limits, and against those that the blend keeps."""
    before: list[LimitState]
    """The blend's limits as they stand."""
    replaces: Recipe | None
    position: int

    @property
    def consequences(self) -> list[Notice]:
        """What becomes of each limit that the blend has."""
        after = {state.limit.side: state for state in self.trial.verdicts}
        return [
            _consequence(old, after[old.limit.side])
            for old in self.before
            if old.limit.side in after
        ]

    @property
    def objections(self) -> list[Notice]:
        """The consequences for the worse, which someone must accept first."""
        return [each for each in self.consequences if each.message in (WORSE, LOOSENED)]


def _consequence(old: LimitState, new: LimitState) -> Notice:
    if old.limit != new.limit:
        looser = old.limit.sign * (new.limit.bound - old.limit.bound) > 0
        return (LOOSENED if looser else TIGHTENED)(old=old.limit, new=new.limit)
    worse = new.status == "breaks" or STATUSES.index(new.status) > STATUSES.index(old.status)
    verb = {"within": "holds", "may_break": "may break", "breaks": "breaks"}
    return (WORSE if worse else KEPT)(limit=old.limit, now=verb[old.status], then=verb[new.status])


def prepare_saving(
    predictor: Predictor,
    name: str,
    shares_pct: Mapping[str, float],
    basis: str,
    limits: Sequence[Limit] = (),
) -> Saving:
    """Find what storing a recipe under this name would mean."""
    name, used = blend_name(name), checked_shares(shares_pct, basis)
    lab = predictor.about([name]).lab
    if name in lab.materials - lab.blends:
        raise RefusedError(
            f'"{name}" is a material with samples of its own, not a blend. Choose another name.'
        )
    with predictor.database.reading() as connection:
        before = [LimitState.of(r) for r in worst_verdicts(connection) if r["material"] == name]
    # The next sample of a blend does not follow from its recipe.
    kept = [s.limit for s in before if s.limit.subject.model in (None, *predictor.models)]
    every = list({limit.side: limit for limit in (*kept, *limits)}.values())
    check_compatible(every)
    trial = what_if(predictor, used, basis, name=name, limits=every)
    return Saving(name, used, basis, tuple(limits), trial, before, lab.recipe(name), lab.position)


def save(database: Database, saving: Saving, author: Author) -> Receipt:
    """Put the recipe and its limits in force from now. Earlier recipes stay as history."""
    name, upload = saving.name, Upload(f'plan "{saving.name}"')
    with database.writing() as connection:
        if position(connection) != saving.position:
            raise RefusedError(OVERTAKEN(blend=name))
        if saving.replaces and _is_same(saving.replaces, saving.shares_pct, saving.basis):
            receipt = Receipt(upload.name, known=1)
        else:
            table = _recipe_table(connection, name, saving.shares_pct, saving.basis)
            try:
                receipt = record_table(connection, table, upload, Intent(author))
            except FaultyRowsError as error:
                raise RefusedError(*dict.fromkeys(f.problem for f in error.row_faults)) from None
            if saving.replaces:
                receipt.notices += [NEW_RECIPE(blend=name), *saving.consequences]
        if saving.limits:
            record_limits(connection, name, saving.limits, author, change_id=receipt.change_id)
            receipt.notices += [LIMIT_SET(blend=name, limit=limit) for limit in saving.limits]
    return receipt


def _is_same(recipe: Recipe, shares_pct: dict[str, float], basis: str) -> bool:
    stored = dict(zip(recipe.components, (100 * recipe.shares).round(6).tolist(), strict=True))
    return recipe.basis == basis and stored == {n: round(s, 6) for n, s in shares_pct.items()}


def _recipe_table(
    connection: Connection, name: str, shares_pct: dict[str, float], basis: str
) -> Table:
    recipe: dict[str, Value] = {"blend": name, "valid_from": now(connection), "basis": basis}
    return table_of(
        [
            TypedRow(number, {**recipe, "component": component, "share_pct": float(share_pct)})
            for number, (component, share_pct) in enumerate(shares_pct.items(), 1)
        ]
    )
