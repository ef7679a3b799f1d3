"""Store a plan as a blend, as if its recipe had been imported."""

from collections.abc import Mapping

from sqlalchemy import Connection

from app.errors import RefusedError
from app.intake.names import clean_name
from app.intake.records import Table
from app.intake.size_limits import MAX_NAME_CHARACTERS
from app.intake.typed import TypedRow, Value, table_of
from app.notices import Message
from app.services.lab.recipes import Recipe
from app.services.lab.snapshot import read_lab
from app.services.planning.what_if import checked_shares
from app.services.recording.intent import FaultyRowsError, Intent, Receipt
from app.services.recording.tables import Upload, record_table
from app.store.database import Database, now
from app.store.log import Author

NEW_RECIPE = Message("new_recipe", '"{blend}" had another recipe. This one is in force from now.')


def blend_name(text: str) -> str:
    name = clean_name(text)
    if not 0 < len(name) <= MAX_NAME_CHARACTERS:
        raise RefusedError(f"Give the blend a name of 1 to {MAX_NAME_CHARACTERS} characters.")
    return name


def save_plan(
    database: Database, name: str, shares_pct: Mapping[str, float], basis: str, author: Author
) -> Receipt:
    """The recipe is in force from now. A blend of this name keeps its earlier ones as history."""
    name, used = blend_name(name), checked_shares(shares_pct, basis)
    upload = Upload(f'plan "{name}"')
    with database.writing() as connection:
        lab = read_lab(database, connection, ())
        if name in lab.materials - lab.blends:
            raise RefusedError(
                f'"{name}" is a material with samples of its own, not a blend. Choose another name.'
            )
        standing = lab.recipe(name)
        if standing and _is_same(standing, used, basis):
            return Receipt(upload.name, known=1)
        try:
            table = _recipe_table(connection, name, used, basis)
            receipt = record_table(connection, table, upload, Intent(author))
        except FaultyRowsError as error:
            raise RefusedError(*dict.fromkeys(f.problem for f in error.row_faults)) from None
    if standing:
        receipt.notices.append(NEW_RECIPE(blend=name))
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
