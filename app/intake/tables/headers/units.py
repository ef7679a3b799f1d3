"""The units that a lab writes, and how each becomes the stored one."""

from dataclasses import dataclass

import numpy as np

from app.arrays import Floats


@dataclass(frozen=True)
class Unit:
    name: str
    scale: float = 1.0
    offset: float = 0.0

    def to_stored(self, values: Floats) -> Floats:
        """Convert from this unit to the stored one."""
        if (self.scale, self.offset) == (1.0, 0.0):
            return values
        return tidy((values + self.offset) * self.scale)


def tidy(values: Floats) -> Floats:
    """Drop the binary noise of a conversion, so that 2102 °F is exactly 1150 °C."""
    return np.round(values, 9)


@dataclass(frozen=True, eq=False)
class Dimension:
    units: dict[str, Unit]
    """By spelling, as `headers.words_of` joins it. The first is the stored unit."""

    @property
    def stored(self) -> Unit:
        return next(iter(self.units.values()))


def _units(*spellings: tuple[Unit, str]) -> dict[str, Unit]:
    return {key: unit for unit, keys in spellings for key in keys.split()}


FRACTION = Unit("fraction", 100)
MOLE_PERCENT = Unit("mol%")
"""Of an ash only, and converted only with the rest of its analysis."""
PERCENT = Dimension(
    _units(
        (
            Unit("%"),
            "pct percent wtpct pctwt wt wpct weightpct masspct pctmass mpct mapct gewpct pctww"
            " pctmm pctw pctm mmpct wwpct massepct"
            " wtpercent weightpercent masspercent pctbymass pctbyweight g100g",
        ),
        (FRACTION, "fraction frac massfraction weightfraction wtfraction wtfrac kgkg gg"),
        (Unit("g/kg", 0.1), "gkg mgg"),
        (Unit("ppm", 1e-4), "ppm mgkg μgg ugg ppmw"),
        (MOLE_PERCENT, "molpct molepct pctmol molarpct molepercent molpercent"),
    ),
)
TEMPERATURE = Dimension(
    _units(
        (Unit("°C"), "c degc oc celsius degcelsius degreec degreesc degreescelsius"),
        (
            Unit("°F", 5 / 9, -32),
            "f degf fahrenheit degfahrenheit degreef degreesf degreesfahrenheit",
        ),
        (Unit("K", 1, -273.15), "k degk kelvin"),
        # Chinese certificates write 1130 °C as 1.13 under ×10³ °C.
        (Unit("10³ °C", 1000), "103degc x103degc"),
    ),
)
VISCOSITY = Dimension(
    _units(
        (Unit("Pa·s"), "pas pasec pascalsecond pascalseconds nsm2"),
        (Unit("poise", 0.1), "p poise poises dpas 泊"),
        (Unit("cP", 1e-3), "cp cps centipoise mpas 厘泊"),
    ),
)
COOLING_RATE = Dimension(
    _units(
        (Unit("°C/min"), "cmin degcmin kmin cpermin kpermin degcpermin"),
        (Unit("°F/min", 5 / 9), "fmin degfmin"),
        (Unit("°C/s", 60), "cs degcs ks"),
        (Unit("°C/h", 1 / 60), "ch degch kh"),
    ),
)
# The calorie and the Btu are the International Table ones.
HEATING_VALUE = Dimension(
    _units(
        (Unit("MJ/kg"), "mjkg gjt gjtonne kjg"),
        (Unit("kJ/kg", 1e-3), "kjkg jg"),
        (Unit("kcal/kg", 4.1868e-3), "kcalkg calg caloriesgram kcal"),
        (Unit("Btu/lb", 2.326e-3), "btulb btu"),
        (Unit("kWh/kg", 3.6), "kwhkg mwht mwhtonne"),
    ),
)
PRICE = Dimension(
    _units(
        (Unit("per t"), "pert t tonne pertonne ton perton 吨"),
        (Unit("per kg", 1000), "perkg kg"),
    ),
)
MEASURED_UNITS = frozenset().union(
    *(dimension.units for dimension in (PERCENT, TEMPERATURE, VISCOSITY, HEATING_VALUE))
)
