"""Compounds that labs report in place of the stored oxides, and their molar masses."""

import re

# IUPAC's standard atomic weights, abridged.
_ATOMIC_WEIGHTS = {
    "Ag": 107.87, "Al": 26.982, "As": 74.922, "B": 10.81, "Ba": 137.33, "Be": 9.0122,
    "Bi": 208.98, "C": 12.011, "Ca": 40.078, "Cd": 112.41, "Ce": 140.12, "Cl": 35.45,
    "Co": 58.933, "Cr": 51.996, "Cs": 132.91, "Cu": 63.546, "F": 18.998, "Fe": 55.845,
    "Ga": 69.723, "Ge": 72.63, "Hf": 178.49, "Hg": 200.59, "K": 39.098, "La": 138.91, "Li": 6.94,
    "Mg": 24.305, "Mn": 54.938, "Mo": 95.95, "Na": 22.99, "Nb": 92.906, "Nd": 144.24,
    "Ni": 58.693, "O": 15.999, "P": 30.974, "Pb": 207.2, "Rb": 85.468, "S": 32.06, "Sb": 121.76,
    "Sc": 44.956, "Se": 78.971, "Si": 28.085, "Sn": 118.71, "Sr": 87.62, "Ta": 180.95,
    "Th": 232.04, "Ti": 47.867, "U": 238.03, "V": 50.942, "W": 183.84, "Y": 88.906, "Zn": 65.38,
    "Zr": 91.224,
}  # fmt: skip
SYMBOLS = frozenset(_ATOMIC_WEIGHTS)
TOTAL_IRON = "Fe2O3T"
ELEMENTS = {
    "Si": "SiO2", "Al": "Al2O3", "Fe": TOTAL_IRON, "Ca": "CaO", "Mg": "MgO", "Ti": "TiO2",
    "Na": "Na2O", "K": "K2O", "P": "P2O5", "Mn": "MnO", "elemental_S": "SO3", "Zn": "ZnO",
    "Pb": "PbO", "Ba": "BaO",
}  # fmt: skip
"""Each with the oxide that it is stored as."""
_OTHER_FORMS = {
    "FeOT": TOTAL_IRON, "TFe": TOTAL_IRON, "Fe3O4": TOTAL_IRON,
    "Mn3O4": "MnO", "Mn2O3": "MnO", "MnO2": "MnO", "CaCO3": "CaO", "MgCO3": "MgO",
    **ELEMENTS,
}  # fmt: skip
FLUORIDES = {"CaF2": "CaO", "MgF2": "MgO", "NaF": "Na2O", "LiF": "Li2O", "AlF3": "Al2O3"}
"""These stand beside their cation's oxide, and add to it."""


def molar_mass(name: str) -> float:
    """Return the mass of one mole, in g."""
    return sum(_ATOMIC_WEIGHTS[symbol] * count for symbol, count in _atoms(name).items())


def mass_ratio(reported: str, stored: str) -> float:
    """Return the grams of `stored` that hold as much of its first element as 1 g of `reported`."""
    element, count = next(iter(_atoms(stored).items()))
    return _atoms(reported)[element] / count * molar_mass(stored) / molar_mass(reported)


def _atoms(name: str) -> dict[str, int]:
    """The T of total iron is no element."""
    found = re.findall(r"([A-Z][a-z]?)(\d*)", name)
    return {symbol: int(count or 1) for symbol, count in found if symbol != "T"}


RESTATED = {name: (oxide, mass_ratio(name, oxide)) for name, oxide in _OTHER_FORMS.items()}
"""Other ways to report all of an element: its stored oxide, and the ratio of their masses."""
