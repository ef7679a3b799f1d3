"""Eutectics and peritectics from published phase diagrams; docs/credits.md names them.

A table of liquidus temperatures does not say which solid forms. These points do.
"""

import re
from dataclasses import dataclass

from app.vocabulary import OXIDES


@dataclass(frozen=True)
class InvariantPoint:
    """A melt that is saturated with several solids at once."""

    melt: str
    """In wt%, such as "CaO 36 SiO2 64"."""
    temperature_c: float
    solids: tuple[str, ...]

    def analysis(self) -> dict[str, float]:
        """Return the melt's wt% of every oxide."""
        given = re.findall(r"(\S+) (\S+)", self.melt)
        return dict.fromkeys(OXIDES, 0.0) | {oxide: float(pct) for oxide, pct in given}


def _point(melt: str, temperature_c: float, *solids: str) -> InvariantPoint:
    return InvariantPoint(melt, temperature_c, solids)


_C2S, _C3S, _CA = "dicalcium silicate", "tricalcium silicate", "calcium aluminate"
_MONOXIDE, _FELDSPAR = "periclase-wüstite", "potassium feldspar"
_NCS, _NS, _KS = "sodium calcium silicate", "sodium silicate", "potassium silicate"

INVARIANT_POINTS = (
    _point("CaO 36.5 SiO2 63.5", 1436, "silica", "wollastonite"),
    _point("CaO 54.5 SiO2 45.5", 1460, "wollastonite", "rankinite"),
    _point("CaO 55.5 SiO2 44.5", 1464, _C2S, "rankinite"),
    _point("CaO 69.5 SiO2 30.5", 2050, _C2S, _C3S),
    _point("Al2O3 5.5 SiO2 94.5", 1590, "silica", "mullite"),
    _point("MgO 35 SiO2 65", 1543, "silica", "orthopyroxene"),
    _point("MgO 63 SiO2 37", 1850, "olivine", _MONOXIDE),
    _point("FeO 62 SiO2 38", 1178, "silica", "olivine"),
    _point("FeO 76 SiO2 24", 1177, "olivine", _MONOXIDE),
    _point("CaO 57 Al2O3 43", 1539, "lime", _CA),
    _point("CaO 49.5 Al2O3 50.5", 1390, _CA),
    _point("CaO 67 MgO 33", 2370, "lime", _MONOXIDE),
    _point("MgO 45 Al2O3 55", 1995, "spinel", _MONOXIDE),
    _point("CaO 20 Fe2O3 80", 1205, "calcium ferrite"),
    _point("TiO2 10.5 SiO2 89.5", 1550, "silica", "rutile"),
    _point("Na2O 26.1 SiO2 73.9", 793, "silica", _NS),
    _point("Na2O 37.9 SiO2 62.1", 846, _NS),
    _point("K2O 27.5 SiO2 72.5", 769, "silica", _KS),
    _point("Li2O 17.8 SiO2 82.2", 1028, "silica", "lithium silicate"),
    _point("CaO 23.3 Al2O3 14.7 SiO2 62", 1170, "silica", "wollastonite", "plagioclase"),
    _point("CaO 38 Al2O3 20 SiO2 42", 1265, "melilite", "wollastonite", "plagioclase"),
    _point("CaO 9.8 Al2O3 19.8 SiO2 70.4", 1345, "silica", "mullite", "plagioclase"),
    _point("CaO 47.2 Al2O3 11.8 SiO2 41", 1310, "melilite", "wollastonite", "rankinite"),
    _point("CaO 29.2 Al2O3 39 SiO2 31.8", 1380, "melilite", "plagioclase", "hibonite"),
    _point("CaO 15.6 Al2O3 36.5 SiO2 47.9", 1512, "mullite", "corundum", "plagioclase"),
    _point("CaO 49.5 Al2O3 43.7 SiO2 6.8", 1335, _C2S, _CA),
    _point("CaO 48.3 Al2O3 42 SiO2 9.7", 1380, _C2S, _CA, "melilite"),
    _point("CaO 58.3 Al2O3 33 SiO2 8.7", 1455, _C2S, _C3S, _CA),
    _point("CaO 59.7 Al2O3 32.8 SiO2 7.5", 1470, "lime", _C3S, _CA),
    _point("CaO 49.6 Al2O3 23.7 SiO2 26.7", 1545, _C2S, "melilite"),
    _point("CaO 54.8 Al2O3 22.7 Fe2O3 16.5 SiO2 6", 1338, _C2S, _C3S, _CA, "calcium ferrite"),
    _point("MgO 20.5 Al2O3 17.5 SiO2 62", 1355, "silica", "orthopyroxene", "cordierite"),
    _point("MgO 25 Al2O3 21 SiO2 54", 1365, "olivine", "orthopyroxene", "cordierite"),
    _point("MgO 25.7 Al2O3 22.8 SiO2 51.5", 1370, "olivine", "spinel", "cordierite"),
    _point("MgO 10 Al2O3 23.5 SiO2 66.5", 1440, "silica", "mullite", "cordierite"),
    _point("MgO 15.2 Al2O3 42 SiO2 42.8", 1578, "corundum", "mullite", "spinel"),
    _point("CaO 30.6 MgO 8 SiO2 61.4", 1320, "silica", "wollastonite", "clinopyroxene"),
    _point("CaO 36 MgO 12.6 SiO2 51.4", 1350, "melilite", "wollastonite", "clinopyroxene"),
    _point("CaO 29.8 MgO 20.2 SiO2 50", 1357, "melilite", "olivine", "clinopyroxene"),
    _point("CaO 33.3 MgO 22.3 SiO2 44.4", 1430, "melilite", "olivine", "monticellite"),
    _point("CaO 43 MgO 18.2 SiO2 38.8", 1575, _C2S, "merwinite", _MONOXIDE),
    _point("CaO 23.5 MgO 10.8 Al2O3 15.4 SiO2 50.3", 1274, "plagioclase", "clinopyroxene"),
    _point("FeO 48 Al2O3 12 SiO2 40", 1083, "silica", "olivine", "iron cordierite"),
    _point("FeO 47.7 Al2O3 12.6 SiO2 39.7", 1088, "spinel", "olivine", "iron cordierite"),
    _point("FeO 33.5 Al2O3 20 SiO2 46.5", 1210, "spinel", "mullite", "iron cordierite"),
    _point("K2O 9.5 Al2O3 10.9 SiO2 79.6", 985, "silica", "mullite", _FELDSPAR),
    _point("K2O 22.8 Al2O3 3.2 SiO2 74", 710, "silica", _KS, _FELDSPAR),
    _point("K2O 32.1 Al2O3 5.3 SiO2 62.6", 918, "leucite", _KS),
    _point("Na2O 7.8 Al2O3 13.5 SiO2 78.7", 1050, "silica", "mullite", "plagioclase"),
    _point("Na2O 14.2 Al2O3 23.4 SiO2 62.4", 1068, "nepheline", "plagioclase"),
    _point("Na2O 26 Al2O3 12.5 SiO2 61.5", 732, "nepheline", "plagioclase", _NS),
    _point("Na2O 21.3 CaO 5.2 SiO2 73.5", 725, "silica", "devitrite", _NS),
    _point("Na2O 37.5 CaO 1.8 SiO2 60.7", 821, _NCS, _NS),
    _point("CaO 76.7 F 39.9", 1360, "fluorite", "lime"),
)  # fmt: skip
