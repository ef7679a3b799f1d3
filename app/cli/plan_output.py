"""A plan, printed for a person: the answer first."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from app.cli.output import Format, Rows, print_rows
from app.cli.predictions import print_predictions
from app.readable import readable

if TYPE_CHECKING:
    from app.services.planning.result import Plan

_OF_LIMITS = ("limit", "value", "at_confidence", "margin", "unit", "holds", "binding")


def recipe_rows(plan: "Plan") -> Rows:
    """Return a row for each material."""
    shared = {"basis": plan.basis, "feasible": plan.feasible, "outside_data": plan.outside_data}
    flows = {each.material: asdict(each) for each in plan.tonnes.materials} if plan.tonnes else {}
    return [
        {"material": name, "share_pct": pct} | shared | flows.get(name, {})
        for name, pct in plan.shares_pct.items()
    ]


def print_plan(plan: "Plan", *, details: bool) -> None:
    """Print the recipe and its limits. The reasons and warnings go to standard error."""
    if plan.missing:
        print("Cannot plan yet.", flush=True)
        return
    verdict = "Best recipe" if plan.feasible else "NOT FEASIBLE. The nearest recipe"
    title = f"{verdict}, on the {plan.basis} basis"
    title += ", OUTSIDE what the models have seen:" if plan.outside_data else ":"
    used = [row for row in recipe_rows(plan) if row["share_pct"]]
    columns = ("material", "share_pct", *(("feed_t_h", "stock_lasts_days") if plan.tonnes else ()))
    print_rows(used, Format.table, columns, title=title, note=" ".join(_facts(plan)))
    heading = f"\nLimits, each at {plan.confidence:g}% confidence:"
    limits = [asdict(each) for each in plan.limits]
    if limits:
        print_rows(limits, Format.table, (*_OF_LIMITS, "relaxed_to", "saves"), title=heading)
    if not details:
        return
    for each in plan.trade_offs:
        points = zip(each.bounds, each.objective_values, strict=True)
        rows = [{"bound": bound, str(plan.objective): value} for bound, value in points]
        print_rows(rows, Format.table, title=f"\nWith other bounds for {each.limit}:")
    for listed, heading in (
        (plan.scatter, "What the deliveries' scatter takes from each margin:"),
        (plan.dosing, "How many points a share may be off before a limit breaks:"),
    ):
        print_rows([asdict(each) for each in listed], Format.table, title=f"\n{heading}")
    print()
    print_predictions(plan.relevant_predictions, Format.table)


def _facts(plan: "Plan") -> list[str]:
    figures = {
        f"{plan.objective}: {{}}.": plan.objective_value,
        "A tonne costs {}.": plan.cost_per_t,
    }
    if tonnes := plan.tonnes:
        figures |= {
            "It feeds {} t/h.": tonnes.throughput_t_h,
            "The heat input is {} MW.": tonnes.heat_input_mw or None,
            "It makes {} t/h of slag.": tonnes.slag_t_h,
            "A day costs {}.": tonnes.cost_per_day,
            "The stocks last {} days.": tonnes.stocks_last_days,
        }
    facts = [text.replace("{}", readable(n)) for text, n in figures.items() if n is not None]
    return [*facts, *([f"Burning is in {plan.run_conditions}."] if plan.run_conditions else [])]
