"""The commands, in the order that the help lists them."""

import typer

from app.cli import alarms, backup, choices, corrections, papers, plan, predictions, status
from app.cli.digitize import digitize
from app.cli.explain import explain
from app.cli.export import export
from app.cli.history import history
from app.cli.importing import import_
from app.cli.inspect import inspect
from app.cli.kinetics import kinetics
from app.cli.pictures import pictures
from app.cli.settings import settings
from app.cli.users import users


def add_commands(app: typer.Typer) -> None:
    app.command("import")(import_)
    for command in (
        predictions.latest,
        predictions.predict,
        explain,
        kinetics,
        plan.plan,
        plan.sweep,
        plan.suggest,
        status.status,
        alarms.alarms,
        alarms.acknowledge,
        status.limit,
        status.labs,
        inspect,
        digitize,
        corrections.suspects,
        corrections.confirm,
        corrections.retract,
        corrections.undo,
        corrections.redo,
        corrections.rename,
        corrections.mappings,
        corrections.log,
        export,
        history,
        choices.methods,
        choices.promote,
        choices.rollback,
        choices.release,
        choices.refit,
        settings,
        papers.reproduce,
        papers.prior,
        backup.backup,
        backup.restore,
        backup.move,
    ):
        app.command()(command)
    app.add_typer(pictures, name="pictures")
    app.add_typer(users, name="users")
