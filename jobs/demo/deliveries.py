"""What the demo's lab records: a first campaign, then one more day."""

from datetime import date, timedelta

from app.intake.tables.options import TableOptions
from app.services.recording.files import FileOptions
from app.services.recording.tables import Upload
from jobs.demo.materials import ASHES, COAL, FUEL_BLENDS, FUELS, SLAGS, SLUDGE
from jobs.demo.simulation import (
    COAL_STEPS,
    SLUDGE_STEPS,
    SOURCE,
    Oxides,
    Row,
    SimulatedLab,
    identity,
    mix,
    table,
)

LINE = "line 1 slag"
NEW_FUEL_BLEND = "SS15"

Delivery = list[tuple[Upload, FileOptions]]

_DAYS = 14
# Invented: the co-combustion paper gives no oxides, and neither paper gives prices.
_FUEL_ASHES = {
    COAL: mix([(ASHES["JJ ash"], 0.7), (ASHES["fly ash"], 0.3)]),
    SLUDGE: ASHES["NH ash"],
}
_PRICES = {COAL: 95, SLUDGE: -40, "fly ash": -180, "BL ash": -30, "SC ash": 10}
_PLAIN = FileOptions(TableOptions(simulated=True))


def first_campaign(lab: SimulatedLab, today: date) -> Delivery:
    """Return the simulated files that the demo starts from."""
    start = today - timedelta(days=_DAYS + 1)
    analyses = [
        identity(name, start) | ash | FUELS.get(name, {}) | {"price_per_t": _PRICES.get(name)}
        for name, ash in (ASHES | _FUEL_ASHES).items()
    ]
    recipes = [
        {"blend": blend, "component": component, "share_pct": pct, "basis": basis}
        for basis, base, added in (
            ("ash", "fly ash", SLAGS),
            ("fuel", COAL, {name: (SLUDGE, share) for name, share in FUEL_BLENDS.items()}),
        )
        for blend, (other, share) in added.items()
        for component, pct in ((base, 100 - share), (other, share))
    ]
    slags = {name: _slag(*recipe) for name, recipe in SLAGS.items()}
    melting = [identity(name, start) | lab.melting_points(ash) for name, ash in slags.items()]
    viscosity = [
        identity(name, start) | point
        for name, ash in list(slags.items())[::2]
        for point in lab.viscosities(ash)
    ]
    line = [_line_sample(lab, start + timedelta(days=day + 1), 50) for day in range(_DAYS)]
    tables = {
        "raw materials.csv": analyses,
        "melting.csv": melting,
        "viscosity.csv": viscosity,
        "line 1.csv": line,
        "recipes.csv": recipes,
    }
    shares = {COAL: 0, SLUDGE: 100} | FUEL_BLENDS
    runs = [_run(lab, name, pct, start) for name, pct in shares.items() if name != NEW_FUEL_BLEND]
    return [*((table(name, rows), _PLAIN) for name, rows in tables.items()), *runs]


def next_day(lab: SimulatedLab, today: date) -> Delivery:
    """Deliver fly ash with more lime, and test what the lab had only predictions for."""
    limier = ASHES["fly ash"] | {"CaO": 44.0}
    rows = [identity("fly ash", today) | limier, _line_sample(lab, today, 45)]
    slag = mix([(limier, 0.4), (ASHES["BL ash"], 0.6)])
    points = [identity("BL6", today) | point for point in lab.viscosities(slag)]
    return [
        (table("today.csv", rows), _PLAIN),
        (table("viscosity today.csv", points), _PLAIN),
        _run(lab, NEW_FUEL_BLEND, FUEL_BLENDS[NEW_FUEL_BLEND], today),
    ]


def _slag(sludge_ash: str, share_pct: float) -> Oxides:
    return mix([(ASHES["fly ash"], 1 - share_pct / 100), (ASHES[sludge_ash], share_pct / 100)])


def _line_sample(lab: SimulatedLab, day: date, sludge_ash_pct: float) -> Row:
    fed = lab.lot_of(_slag("BL ash", sludge_ash_pct), 0.05)
    # What the analysis of the fly ash leaves out has boiled off in the furnace.
    slag = {oxide: round(pct * 98 / sum(fed.values()), 2) for oxide, pct in fed.items()}
    return identity(LINE, day) | slag | lab.melting_points(slag)


def _run(lab: SimulatedLab, name: str, sludge_pct: float, day: date) -> tuple[Upload, FileOptions]:
    parts = [(COAL_STEPS, 1 - sludge_pct / 100), (SLUDGE_STEPS, sludge_pct / 100)]
    options = TableOptions(atmosphere="air", material=name, source=SOURCE, simulated=True)
    return lab.tg_run(identity(name, day)["sample"], parts), FileOptions(options)
