"""`ashcast plan`, `sweep` and `suggest`."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.options import (
    DEFAULT_DB,
    ByOption,
    DbOption,
    ModelsOption,
    QuantitiesOption,
    ReasonOption,
    author_of,
    opened,
)
from app.cli.output import Format, FormatOption, Rows, print_json, print_rows, say
from app.cli.plan_output import print_plan, recipe_rows
from app.notices import NONE, notices_in
from app.readable import readable

if TYPE_CHECKING:
    from app.services.planning.saving import Saving

BasisOption = Annotated[
    str, typer.Option(metavar="fuel|dry|ash", help="Shares are of mass as fed, dry mass or ash.")
]
GasOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Go by the TG runs in this gas or atmosphere.")
]
RateOption = Annotated[
    float | None, typer.Option(metavar="°C/MIN", help="Go by the TG runs at this rate.")
]
AimOption = Annotated[
    str | None, typer.Option(metavar="WHAT", help="A material's share, cost, or a quantity.")
]


def plan(
    use: Annotated[
        list[str],
        typer.Option(metavar="NAME[:LOW..HIGH]", help="A material, with its share's bounds in %."),
    ],
    limit: Annotated[
        list[str] | None,
        typer.Option("--limit", metavar="LIMIT", help='Such as "ft_c<=1300". Repeatable.'),
    ] = None,
    maximize: AimOption = None,
    minimize: AimOption = None,
    basis: BasisOption = "fuel",
    confidence: Annotated[
        float, typer.Option(help="That each limit holds, in %. 50 tests the predicted value.")
    ] = 95.0,
    gas: GasOption = None,
    heating_rate: RateOption = None,
    throughput: Annotated[
        float | None, typer.Option(metavar="T/H", help="The tonnes fed in an hour.")
    ] = None,
    heat_input: Annotated[
        float | None, typer.Option(metavar="MW", help="The net heat fed, in place of a throughput.")
    ] = None,
    stock: Annotated[
        list[str] | None, typer.Option(metavar="NAME=TONNES", help="What is in store. Repeatable.")
    ] = None,
    days: Annotated[float | None, typer.Option(help="How long the stocks must last.")] = None,
    feeder: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=LOW..HIGH", help="A running feeder's range in t/h. Repeatable."),
    ] = None,
    max_materials: Annotated[int, typer.Option(min=1, help="The most that may be used.")] = 20,
    scatter: Annotated[
        bool, typer.Option(help="Allow for the scatter of each material's deliveries.")
    ] = True,
    details: Annotated[
        bool, typer.Option("--details", help="Add trade-offs, dosing tolerances and predictions.")
    ] = False,
    save: Annotated[
        str | None, typer.Option(metavar="NAME", help="Store a feasible plan, with its limits.")
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", help="Save even if that harms a limit that the blend has.")
    ] = False,
    reason: ReasonOption = None,
    by: ByOption = None,
    fmt: FormatOption = Format.table,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Find the best recipe of 2 to 20 materials within limits.

    If there is none, it shows the limit to blame and the nearest recipe, and still exits with 0.
    """
    from app.services.planning import planner
    from app.services.planning.request import PlanRequest, RunChoice
    from app.services.planning.tonnage import Operation
    from app.services.predicting.predictor import read_predictor
    from app.settings import load_settings

    runs = RunChoice(gas, heating_rate)
    request = PlanRequest.parse(
        use,
        limit or (),
        basis,
        maximize,
        minimize,
        confidence,
        runs,
        operation=Operation.parse(throughput, heat_input, stock or (), feeder or (), days),
        most_materials=max_materials,
        allows_for_scatter=scatter,
    )
    with opened(db, create=False) as database:
        predictor = read_predictor(database, load_settings())
        brief = not details and fmt is not Format.json
        found = planner.plan(predictor, request, save or "plan", trade_offs=details, brief=brief)
        remarks, saved = (
            [*found.missing, *(blame.reason for blame in found.blame), *found.warnings],
            False,
        )
        if save is not None and found.feasible:
            from app.services.planning import saving

            prepared = saving.prepare_saving(
                predictor, save, found.shares_pct, basis, request.limits
            )
            if saved := yes or _agrees(prepared):
                receipt = saving.save(database, prepared, author_of(by, reason))
                remarks += [receipt.summary(), *map(str, receipt.remarks())]
            else:
                remarks += [
                    *map(str, prepared.consequences),
                    f'"{save}" was NOT saved. --yes saves it.',
                ]
        elif save is not None:
            remarks.append(f'"{save}" was NOT saved, since the plan is not feasible.')
    if fmt is Format.json:
        print_json(found.to_json() | {"saved": saved})
    elif fmt is Format.csv:
        print_rows(recipe_rows(found), fmt)
    else:
        print_plan(found, details=details)
    for remark in remarks:
        say(remark)


def _agrees(saving: "Saving") -> bool:
    """A person is asked before a blend is replaced. A script may do what harms no limit."""
    if not (saving.replaces and sys.stdin.isatty()):
        return not saving.objections
    for notice in saving.consequences:
        say(str(notice))
    return typer.confirm(f'Replace the recipe of "{saving.name}"?', err=True)


def sweep(
    first: Annotated[str, typer.Argument(metavar="A", help="The material that makes up the rest.")],
    second: Annotated[
        str, typer.Argument(metavar="B[:LOW..HIGH]", help="The material whose share is swept.")
    ],
    basis: BasisOption = "fuel",
    step: Annotated[float, typer.Option(help="In percentage points.")] = 5.0,
    quantity: QuantitiesOption = None,
    gas: GasOption = None,
    heating_rate: RateOption = None,
    fmt: FormatOption = Format.table,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Show every quantity against the share of B in its mix with A."""
    from app.intake.names import clean_name
    from app.services.limits.subject import Subject
    from app.services.planning import what_if
    from app.services.planning.request import RunChoice, Use
    from app.services.predicting.predictor import read_predictor
    from app.settings import load_settings

    swept, subjects = Use.parse(second), [Subject.parse(text) for text in quantity or ()]
    with opened(db, create=False) as database:
        rows = what_if.sweep(
            read_predictor(database, load_settings()),
            clean_name(first),
            swept.material,
            basis,
            step_pct=step,
            span_pct=(swept.low_pct, swept.high_pct),
            subjects=subjects,
            runs=RunChoice(gas, heating_rate),
        )
    if fmt is not Format.table:
        print_rows(rows, fmt, what_if.SWEEP_COLUMNS)
        return
    print(f"Against the share of {swept.material}, on the {basis} basis, with 90% intervals.")
    for title, lines in _side_by_side(rows).items():
        print_rows(lines, fmt, title=f"\n{title}:")


def _side_by_side(rows: Rows) -> dict[str, Rows]:
    """A table for each model and set of conditions, with a line for each share."""
    from app.services.lab.tg_lots import Conditions
    from app.services.limits.subject import Subject
    from app.viscosity.quantities import first_solid

    tables: dict[str, dict[float, dict[str, Any]]] = {}
    for row in rows:
        title = row["model"] or "ratios and cost"
        if row["gas"]:
            title += f", {Conditions(*(row[name] for name in Conditions._fields))}"
        share = row["share_pct"]
        line = tables.setdefault(title, {}).setdefault(share, {"share_pct": share, "warning": NONE})
        column, cell = str(Subject(row["quantity"], row["temperature_c"])), row["value"]
        if row["low"] != row["high"]:
            cell = f"{readable(cell)} ({readable(row['low'])} to {readable(row['high'])})"
        if row["quantity"] == "liquidus_c" and row["note"]:
            cell = f"{cell}, {first_solid(row['note'])}"
        line |= {column: cell, "warning": line.pop("warning") + notices_in(row["warning"])}
    return {
        title: [line | {"warning": str(line["warning"])} for line in lines.values()]
        for title, lines in tables.items()
    }


def suggest(
    blends: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[BLEND]...", help="The recipes that matter. Default: the newest 20."
        ),
    ] = None,
    model: ModelsOption = None,
    count: Annotated[int, typer.Option(min=1, max=20, help="How many for each model.")] = 3,
    reach: Annotated[float, typer.Option(help="How far from a recipe is near, in points.")] = 10.0,
    fmt: FormatOption = Format.table,
    db: DbOption = DEFAULT_DB,
) -> None:
    """List the blends whose measurement would most narrow the intervals near the plant's."""
    from app.services.planning.explanation import worded
    from app.services.planning.what_to_measure import Suggestion, what_to_measure
    from app.services.predicting.predictor import read_predictor
    from app.settings import load_settings

    models = [name.value for name in model or ()]
    with opened(db, create=False) as database:
        predictor = read_predictor(database, load_settings())
        rows = [
            asdict(each) for each in what_to_measure(predictor, blends or (), models, count, reach)
        ]
    if not rows:
        say("There is nothing to suggest until a blend has predictions. See ashcast latest.")
    if fmt is not Format.json:
        rows = [row | {"shares_pct": worded(row["shares_pct"])} for row in rows]
    print_rows(rows, fmt, list(Suggestion.__annotations__))
