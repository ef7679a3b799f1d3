"""The solids that can crystallise from a slag, with their handbook constants.

docs/credits.md names the handbooks. A solid of several end-members is an ideal solution of them.
"""

import re
from dataclasses import dataclass

import numpy as np

from app.arrays import Floats
from app.ash.melt import CATIONS_PER_FORMULA, COMPONENTS


@dataclass(frozen=True)
class EndMember:
    """A compound of fixed composition, with the values that the fit is held near."""

    formula: str
    melting_c: float
    congruent: bool
    """If it melts to a liquid of its own composition. If not, `melting_c` is an estimate."""
    fusion_entropy: float
    """Per cation, in units of R. Where none was measured, that of compounds like it."""
    density_g_cm3: float
    formation_kj_mol: float = np.nan
    """The Gibbs energy of one formula from solid oxides and fluorite, near 1600 K."""


def cations_of(formula: str) -> Floats:
    """Return the moles of each component's cation in a formula such as "2CaO Al2O3 SiO2"."""
    moles = np.zeros(len(COMPONENTS))
    for count, oxide in re.findall(r"([\d.]*)(\S+)", formula):
        moles[COMPONENTS.index(oxide)] += float(count or 1)
    return moles * CATIONS_PER_FORMULA


def _melts(formula: str, melting_c: float, *constants: float) -> EndMember:
    return EndMember(formula, melting_c, True, *constants)


def _breaks_down(formula: str, melting_c: float, *constants: float) -> EndMember:
    return EndMember(formula, melting_c, False, *constants)


# The number of sites on which the end-members mix, per cation, and the end-members.
_SOLUTIONS: dict[str, tuple[float, list[EndMember]]] = {
    "melilite": (0.3, [
        _melts("2CaO Al2O3 SiO2", 1593, 2.2, 3.04, -181),
        _melts("2CaO MgO 2SiO2", 1454, 1.72, 2.95, -208),
        _breaks_down("2CaO FeO 2SiO2", 1150, 1.8, 3.2),
        _breaks_down("CaO 0.5Na2O 0.5Al2O3 2SiO2", 1080, 1.6, 2.8),
    ]),
    "olivine": (2 / 3, [
        _melts("2MgO SiO2", 1890, 2.05, 3.22, -57),
        _melts("2FeO SiO2", 1205, 2.44, 4.4, -27),
        _melts("2MnO SiO2", 1345, 2.2, 4.12, -39),
        _breaks_down("2CaO SiO2", 1400, 1.8, 2.97),
    ]),
    "plagioclase": (0.2, [
        _melts("CaO Al2O3 2SiO2", 1553, 1.72, 2.76, -140),
        _melts("0.5Na2O 0.5Al2O3 3SiO2", 1118, 1.12, 2.6, -179),
    ]),
    "spinel": (1 / 3, [
        _melts("MgO Al2O3", 2122, 3.0, 3.58, -38),
        _melts("FeO Al2O3", 1780, 2.8, 4.27, -29),
        _melts("MnO Al2O3", 1850, 2.8, 4.1, -35),
    ]),
    "magnetite": (0.5, [
        _melts("FeO Fe2O3", 1597, 2.96, 5.2, -44),
        _breaks_down("MgO Fe2O3", 1750, 2.9, 4.5, -33),
        _breaks_down("MnO Fe2O3", 1570, 2.9, 5.0),
        _melts("2FeO TiO2", 1395, 2.8, 4.77, -44),
        _breaks_down("FeO Al2O3", 1550, 2.8, 4.27),
    ]),
    "periclase-wüstite": (1.0, [
        _melts("MgO", 2825, 3.0, 3.58),
        _melts("FeO", 1377, 2.0, 5.9),
        _melts("MnO", 1842, 2.5, 5.37),
        _breaks_down("Fe2O3", 1000, 2.5, 5.2),
    ]),
    "clinopyroxene": (0.25, [
        _melts("CaO MgO 2SiO2", 1392, 2.48, 3.27, -132),
        _breaks_down("CaO FeO 2SiO2", 1130, 2.3, 3.65, -112),
        _breaks_down("CaO Al2O3 SiO2", 1330, 2.2, 3.43, -95),
        _breaks_down("CaO 0.5Fe2O3 0.5Al2O3 SiO2", 1230, 2.2, 3.54),
        _breaks_down("2MgO 2SiO2", 1450, 2.4, 3.2),
        _breaks_down("0.5Na2O 0.5Fe2O3 2SiO2", 1020, 1.7, 3.58, -127),
    ]),
    "orthopyroxene": (0.5, [
        _melts("MgO SiO2", 1560, 2.45, 3.1, -30),
        _breaks_down("FeO SiO2", 1130, 2.2, 4.0, -11),
        _breaks_down("MnO SiO2", 1200, 2.2, 3.7),
    ]),
    "wollastonite": (0.5, [
        _melts("CaO SiO2", 1544, 1.89, 2.9, -90),
        _breaks_down("FeO SiO2", 950, 2.0, 3.8),
        _melts("MnO SiO2", 1291, 2.3, 3.7, -21),
    ]),
    "dicalcium silicate": (0.5, [
        _melts("2CaO SiO2", 2130, 1.75, 3.28, -142),
        _breaks_down("3CaO P2O5", 1700, 1.7, 3.0),
        _breaks_down("2MgO SiO2", 1300, 2.0, 3.2),
    ]),
    "nepheline": (1 / 3, [
        _melts("0.5Na2O 0.5Al2O3 SiO2", 1526, 1.0, 2.6, -158),
        _breaks_down("0.5K2O 0.5Al2O3 SiO2", 1600, 1.1, 2.6),
        _breaks_down("0.5Na2O 0.5Al2O3 3SiO2", 950, 1.0, 2.6),
    ]),
    "lithium aluminosilicate": (0.25, [
        _melts("0.5Li2O 0.5Al2O3 2SiO2", 1430, 1.3, 2.4, -80),
        _breaks_down("0.5Li2O 0.5Al2O3 4SiO2", 1330, 1.0, 2.35),
        _breaks_down("0.5Li2O 0.5Al2O3 SiO2", 1380, 1.4, 2.35),
    ]),
    "sodium aluminate": (0.5, [
        _breaks_down("Na2O Al2O3", 1800, 1.6, 2.7, -185),
        _breaks_down("Na2O Al2O3 SiO2", 1650, 1.3, 2.6),
    ]),
    "potassium aluminate": (0.5, [
        _breaks_down("K2O Al2O3", 2000, 1.6, 2.8, -260),
        _breaks_down("K2O Al2O3 SiO2", 1800, 1.3, 2.7),
    ]),
    "tricalcium phosphate": (0.2, [
        _melts("3CaO P2O5", 1790, 1.9, 3.0, -700),
        _breaks_down("9CaO 0.5Al2O3 3.5P2O5", 1550, 1.9, 3.1),
        _breaks_down("9CaO 0.5Fe2O3 3.5P2O5", 1450, 1.9, 3.1),
        _breaks_down("3MgO P2O5", 1150, 1.8, 2.9),
        _breaks_down("3FeO P2O5", 950, 1.9, 3.7),
    ]),
    "mullite": (0.15, [
        _melts("3Al2O3 2SiO2", 1850, 2.2, 3.16, -27),
        _breaks_down("3Fe2O3 2SiO2", 900, 2.2, 4.2),
        _breaks_down("9Al2O3 2B2O3", 1900, 2.3, 2.95),
    ]),
}  # fmt: skip

_COMPOUNDS: dict[str, list[EndMember]] = {
    "silica": [_melts("SiO2", 1723, 0.58, 2.3)],
    "corundum": [_melts("Al2O3", 2054, 2.87, 3.99)],
    "hematite": [_breaks_down("Fe2O3", 1600, 2.9, 5.26)],
    "lime": [_melts("CaO", 2613, 3.0, 3.34)],
    "rutile": [_melts("TiO2", 1857, 3.8, 4.25)],
    "sodium oxide": [_melts("Na2O", 1134, 2.04, 2.27)],
    "potassium oxide": [_melts("K2O", 740, 1.6, 2.35)],
    "lithium oxide": [_melts("Li2O", 1438, 2.05, 2.01)],
    "phosphorus oxide": [_melts("P2O5", 562, 1.96, 2.3)],
    "boron oxide": [_melts("B2O3", 450, 2.04, 2.55)],
    "tricalcium silicate": [_breaks_down("3CaO SiO2", 2150, 2.1, 3.15, -140)],
    "rankinite": [_breaks_down("3CaO 2SiO2", 1470, 1.9, 2.99, -231)],
    "merwinite": [_breaks_down("3CaO MgO 2SiO2", 1590, 2.0, 3.34, -256)],
    "monticellite": [_breaks_down("CaO MgO SiO2", 1520, 2.0, 3.04, -107)],
    "kirschsteinite": [_melts("CaO FeO SiO2", 1215, 2.1, 3.5)],
    "cordierite": [_breaks_down("2MgO 2Al2O3 5SiO2", 1470, 2.17, 2.51, -107)],
    "iron cordierite": [_breaks_down("2FeO 2Al2O3 5SiO2", 1250, 2.1, 2.73, -58)],
    "spessartine": [_melts("3MnO Al2O3 3SiO2", 1200, 2.4, 4.19)],
    "calcium aluminate": [
        _breaks_down("3CaO Al2O3", 1570, 2.0, 3.04, -65),
        _melts("CaO Al2O3", 1605, 1.8, 2.98, -49),
        _melts("CaO 2Al2O3", 1765, 2.1, 2.91, -66),
    ],
    "hibonite": [_breaks_down("CaO 6Al2O3", 1900, 2.6, 3.79, -78)],
    "calcium ferrite": [
        _melts("2CaO Fe2O3", 1449, 2.6, 4.04, -60),
        _breaks_down("CaO Fe2O3", 1230, 2.9, 4.8, -37),
        _melts("4CaO Al2O3 Fe2O3", 1415, 2.3, 3.73),
    ],
    "leucite": [_melts("0.5K2O 0.5Al2O3 2SiO2", 1686, 0.9, 2.47, -228)],
    "kalsilite": [_melts("0.5K2O 0.5Al2O3 SiO2", 1750, 1.1, 2.61, -207)],
    "potassium feldspar": [_breaks_down("0.5K2O 0.5Al2O3 3SiO2", 1200, 0.99, 2.56, -224)],
    "beta alumina": [
        _breaks_down("Na2O 11Al2O3", 1980, 2.6, 3.25, -260),
        _breaks_down("K2O 11Al2O3", 1950, 2.6, 3.35),
    ],
    "sodium iron silicate": [
        _melts("5Na2O Fe2O3 8SiO2", 838, 1.3, 2.8),
        _melts("Na2O FeO SiO2", 976, 1.5, 3.1),
    ],
    "potassium iron silicate": [
        _breaks_down("K2O FeO 5SiO2", 900, 1.1, 2.6),
        _breaks_down("K2O Fe2O3 4SiO2", 1100, 1.0, 2.7),
    ],
    "sodium ferrite": [_melts("Na2O Fe2O3", 1347, 1.8, 4.05, -130)],
    "sodium silicate": [
        _melts("2Na2O SiO2", 1118, 1.0, 2.5, -350),
        _melts("Na2O SiO2", 1089, 1.52, 2.61, -230),
        _melts("Na2O 2SiO2", 874, 0.93, 2.47, -245),
    ],
    "potassium silicate": [
        _melts("K2O SiO2", 976, 1.2, 2.5, -280),
        _melts("K2O 2SiO2", 1045, 0.94, 2.46, -320),
        _melts("K2O 4SiO2", 770, 0.94, 2.33, -325),
    ],
    "lithium silicate": [
        _melts("2Li2O SiO2", 1256, 1.0, 2.39, -220),
        _melts("Li2O SiO2", 1201, 1.9, 2.52, -140),
        _melts("Li2O 2SiO2", 1033, 1.4, 2.45, -142),
    ],
    "sodium calcium silicate": [
        _melts("Na2O 2CaO 3SiO2", 1284, 1.4, 2.8, -440),
        _breaks_down("Na2O CaO 2SiO2", 1280, 1.4, 2.8),
        _breaks_down("2Na2O CaO 3SiO2", 1150, 1.4, 2.7),
        _breaks_down("Na2O CaO SiO2", 1320, 1.5, 2.8),
    ],
    "devitrite": [_breaks_down("Na2O 3CaO 6SiO2", 1100, 1.4, 2.6)],
    "sodium magnesium silicate": [
        _breaks_down("Na2O 2MgO 6SiO2", 1050, 1.4, 2.6),
        _breaks_down("Na2O MgO SiO2", 1350, 1.5, 2.7),
    ],
    "potassium calcium silicate": [
        _melts("K2O CaO SiO2", 1630, 1.5, 2.8),
        _breaks_down("K2O 3CaO 6SiO2", 1130, 1.4, 2.7),
        _breaks_down("K2O 3CaO 3SiO2", 1300, 1.6, 2.8),
        _breaks_down("4K2O CaO 10SiO2", 950, 1.1, 2.5),
        _melts("2K2O CaO 3SiO2", 1005, 1.3, 2.6),
    ],
    "potassium magnesium silicate": [
        _melts("K2O MgO 5SiO2", 1089, 1.0, 2.4),
        _breaks_down("K2O 5MgO 12SiO2", 1200, 1.6, 2.58),
        _breaks_down("K2O MgO SiO2", 1600, 1.4, 2.7),
    ],
    "perovskite": [_melts("CaO TiO2", 1970, 2.8, 4.0, -88)],
    "titanite": [_melts("CaO TiO2 SiO2", 1382, 2.9, 3.52, -102)],
    "ilmenite": [_melts("FeO TiO2", 1390, 3.0, 4.79, -26)],
    "magnesium titanate": [
        _melts("MgO 2TiO2", 1657, 3.0, 3.64, -30),
        _melts("2MgO TiO2", 1740, 2.8, 3.54, -26),
    ],
    "manganese titanate": [_melts("MnO TiO2", 1360, 2.8, 4.59, -31)],
    "aluminium titanate": [_melts("Al2O3 TiO2", 1860, 2.8, 3.7, -1)],
    "sodium titanate": [
        _melts("Na2O TiO2", 1030, 2.1, 3.2, -200),
        _melts("Na2O 3TiO2", 1128, 2.6, 3.4, -240),
        _melts("Na2O TiO2 SiO2", 965, 1.8, 3.1),
    ],
    "potassium titanate": [
        _melts("K2O 2TiO2", 980, 2.0, 3.2),
        _breaks_down("K2O 6TiO2", 1380, 2.8, 3.5),
    ],
    "calcium phosphate": [
        _breaks_down("4CaO P2O5", 1750, 2.0, 3.06, -720),
        _melts("2CaO P2O5", 1353, 1.86, 3.09, -570),
        _melts("CaO P2O5", 984, 2.2, 2.82, -340),
    ],
    "magnesium phosphate": [
        _melts("3MgO P2O5", 1357, 1.8, 2.76, -465),
        _melts("2MgO P2O5", 1385, 2.2, 3.06, -410),
        _melts("MgO P2O5", 1165, 2.3, 2.7),
    ],
    "aluminium phosphate": [
        _breaks_down("Al2O3 P2O5", 1950, 0.8, 2.3, -290),
        _melts("Al2O3 3P2O5", 1500, 2.3, 2.78),
    ],
    "calcium magnesium phosphate": [_breaks_down("3CaO 3MgO 2P2O5", 1200, 1.8, 3.0)],
    "alkali aluminium phosphate": [
        _breaks_down("3Na2O Al2O3 2P2O5", 800, 1.3, 2.6),
        _breaks_down("K2O Al2O3 2P2O5", 1300, 1.6, 2.7),
    ],
    "iron phosphate": [
        _melts("Fe2O3 P2O5", 1208, 1.2, 3.06, -230),
        _breaks_down("3FeO P2O5", 1100, 1.9, 3.9, -340),
    ],
    "silicon phosphate": [_breaks_down("SiO2 P2O5", 1290, 1.8, 2.7)],
    "boron phosphate": [_breaks_down("B2O3 P2O5", 1350, 1.6, 2.8)],
    "sodium phosphate": [
        _melts("3Na2O P2O5", 1583, 1.0, 2.54, -1080),
        _melts("2Na2O P2O5", 992, 0.93, 2.53, -850),
        _melts("Na2O P2O5", 628, 1.15, 2.48, -510),
    ],
    "potassium phosphate": [
        _breaks_down("3K2O P2O5", 1500, 0.8, 2.56, -1300),
        _melts("2K2O P2O5", 1104, 0.85, 2.4, -1010),
        _melts("K2O P2O5", 810, 1.05, 2.39, -620),
    ],
    "lithium phosphate": [
        _melts("3Li2O P2O5", 1205, 1.4, 2.46, -880),
        _melts("Li2O P2O5", 656, 1.6, 2.4),
    ],
    "sodium calcium phosphate": [
        _breaks_down("Na2O 2CaO P2O5", 1700, 1.5, 3.1, -880),
        _breaks_down("Na2O CaO P2O5", 820, 1.5, 2.8),
    ],
    "potassium calcium phosphate": [
        _breaks_down("K2O 2CaO P2O5", 1600, 1.5, 2.9, -950),
        _melts("K2O CaO P2O5", 1143, 1.5, 2.7),
        _breaks_down("K2O 2CaO 3P2O5", 860, 1.7, 2.7),
    ],
    "potassium magnesium phosphate": [_breaks_down("K2O 2MgO P2O5", 1450, 1.4, 2.7)],
    "calcium borate": [
        _melts("3CaO B2O3", 1490, 2.0, 3.1, -250),
        _melts("2CaO B2O3", 1310, 1.9, 2.9, -190),
        _melts("CaO B2O3", 1160, 2.07, 2.7, -122),
    ],
    "magnesium borate": [_breaks_down("2MgO B2O3", 1340, 2.1, 2.9)],
    "sodium borate": [
        _melts("Na2O B2O3", 966, 1.76, 2.46, -267),
        _melts("Na2O 2B2O3", 743, 1.6, 2.37, -330),
    ],
    "potassium borate": [_melts("K2O B2O3", 947, 1.55, 2.3, -328)],
    "lithium borate": [
        _melts("Li2O B2O3", 844, 1.8, 2.2, -193),
        _melts("Li2O 2B2O3", 917, 2.0, 2.4, -220),
    ],
    "lithium aluminate": [_breaks_down("Li2O Al2O3", 1700, 2.0, 2.6, -105)],
    "fluorite": [_melts("CaO 2F", 1418, 0.71, 3.18)],
    "cuspidine": [_melts("4CaO 2SiO2 2F", 1407, 1.8, 2.95, -260)],
    "fluorapatite": [_melts("10CaO 3P2O5 2F", 1650, 1.8, 3.2, -2170)],
    "fluorphlogopite": [_melts("0.5K2O 3MgO 0.5Al2O3 3SiO2 2F", 1390, 2.2, 2.88)],
    "sodium fluoride": [_melts("0.5Na2O F", 996, 1.58, 2.78, -73)],
    "potassium fluoride": [_melts("0.5K2O F", 858, 1.45, 2.48, -90)],
    "lithium fluoride": [_melts("0.5Li2O F", 848, 1.45, 2.64, -21)],
    "magnesium fluoride": [_melts("MgO 2F", 1263, 1.53, 3.15, 70)],
    "calcium fluoroaluminate": [_melts("12CaO 7Al2O3 2F", 1577, 1.8, 2.8)],
    "cryolite": [_melts("1.5Na2O 0.5Al2O3 6F", 1013, 1.07, 2.97, -78)],
}  # fmt: skip

SOLIDS = (*_SOLUTIONS, *_COMPOUNDS)
"""The names that an operator is told. One name may stand for several phases."""

# A phase is a solution or one compound. The solutions come first.
_PHASES = [(name, *solution) for name, solution in _SOLUTIONS.items()] + [
    (name, 1.0, [compound]) for name, compounds in _COMPOUNDS.items() for compound in compounds
]
END_MEMBERS = tuple(member for _, _, members in _PHASES for member in members)
PHASE_OF_END_MEMBER = np.repeat(np.arange(len(_PHASES)), [len(m) for _, _, m in _PHASES])
SOLID_OF_PHASE = np.array([SOLIDS.index(name) for name, _, _ in _PHASES])
MIXING_SITES = np.array([sites for _, sites, _ in _PHASES])
FORMULA_CATIONS = np.array([cations_of(member.formula) for member in END_MEMBERS])
