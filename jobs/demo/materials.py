"""The raw materials and recipes that the papers print."""

_OXIDES = ("SiO2", "Al2O3", "Fe2O3", "CaO", "MgO", "SO3", "K2O", "Na2O", "P2O5")

# Pai et al. 2011, Table 3, in wt%.
ASHES = {
    name: dict(zip(_OXIDES, wt_pct, strict=True))
    for name, wt_pct in {
        "fly ash": (2.33, 0.01, 0.58, 38.43, 1.58, 4.65, 4.35, 5.89, 0.41),
        "BL ash": (55.01, 17.20, 7.59, 3.87, 1.64, 1.39, 2.67, 0.86, 1.45),
        "JJ ash": (50.01, 16.23, 8.06, 4.75, 1.68, 3.33, 2.61, 0.92, 1.03),
        "SC ash": (76.46, 10.30, 4.57, 0.49, 0.80, 0.24, 1.91, 0.01, 0.82),
        "NH ash": (44.59, 15.57, 6.04, 6.83, 1.98, 0.56, 2.95, 0.92, 10.21),
    }.items()
}

# Its Table 2: the sludge ash's share of a blend with fly ash. NH35 is printed as 75 + 35.
SLAGS = {
    f"{works}{share // 10 if share % 10 == 0 else share}": (f"{works} ash", share)
    for works, shares in {
        "BL": (30, 40, 50, 60),
        "JJ": (30, 40, 50, 60),
        "SC": (25, 30, 40, 50),
        "NH": (35, 40, 50, 60),
    }.items()
    for share in shares
}

# The co-combustion paper's Table 1, in wt%, and the sludge's shares in its blends.
COAL, SLUDGE = "ZC coal", "SS sludge"
_FUEL_VALUES = ("moisture_pct", "ash_pct", "volatile_pct", "fixed_carbon_pct", "sulfur_pct")
FUELS = {
    COAL: dict(zip(_FUEL_VALUES, (1.68, 3.63, 44.06, 50.63, 0.55), strict=True)),
    SLUDGE: dict(zip(_FUEL_VALUES, (2.60, 63.63, 33.57, 0.20, 0.23), strict=True)),
}
FUEL_BLENDS = {f"SS{share}": share for share in (5, 7, 10, 15, 20, 30, 50)}
