"""The lab's words. This module imports no library, so every layer can use it at no cost."""

from typing import NamedTuple

# The oxides that the models use, in the order of every composition array.
OXIDES = (
    "SiO2", "Al2O3", "Fe2O3", "FeO", "CaO", "MgO", "TiO2", "Na2O", "K2O", "SO3", "P2O5", "MnO",
)  # fmt: skip
FLUXES = ("B2O3", "F", "Li2O")
MELTING_POINTS = ("it_c", "st_c", "ht_c", "ft_c")
FUEL_VALUES = (
    "moisture_pct", "ash_pct", "volatile_pct", "fixed_carbon_pct",
    "carbon_pct", "hydrogen_pct", "nitrogen_pct", "sulfur_pct", "oxygen_pct", "chlorine_pct",
    "hhv_mj_kg", "lhv_mj_kg", "price_per_t",
)  # fmt: skip
ATMOSPHERES = ("reducing", "oxidizing", "inert", "unknown")
MOISTURE_BASES = ("as_received", "air_dried", "dry", "dry_ash_free")
RECIPE_BASES = ("fuel", "dry", "ash")
AGE = "age_days"
"""The age of a material's newest analysis. A limit on it replaces the default longest age."""
STATUSES = ("within", "may_break", "breaks")
"""Of a limit, from the best to the worst."""
RATIOS = (
    "base_acid_ratio", "silica_ratio", "silica_alumina_ratio", "basicity",
    "slagging_index", "fouling_index",
    "alkali_index", "bed_agglomeration_index", "sulfur_chlorine_ratio",
)  # fmt: skip
# The last follows from predicted melting points, so a limit names those instead.
RATIO_COLUMNS = (*RATIOS, "lignitic_slagging_index")
DECIMALS = {"°C": 2, "%": 3, "%/min": 3}
"""The most that are published, by unit."""
COST = "cost"
"""The price of a tonne of the blend as fed."""
COST_PER_GJ = "cost_per_gj"
"""The same for a gigajoule of its net heating value."""
OPTIONAL_IN_ASH = (*FLUXES, "Cl")
LIMITED_OXIDES = (*OXIDES, *OPTIONAL_IN_ASH)
FEED_UNITS = {
    **dict.fromkeys(RATIOS, ""),
    **dict.fromkeys(LIMITED_OXIDES, "wt%"),
    **{name: "%" for name in FUEL_VALUES if name.endswith("_pct")},
    **dict.fromkeys(("hhv_mj_kg", "lhv_mj_kg"), "MJ/kg"),
    **dict.fromkeys((COST, COST_PER_GJ, "price_per_t"), ""),
}
"""The figures that follow from the analyses and the recipe, with no model."""


class ModelSpec(NamedTuple):
    """What is known of a model without loading it. `app.services.models.<name>` binds it."""

    units: dict[str, str]
    """The quantities that it always gives, with their units."""
    reads: tuple[str, ...]
    """The kinds of record that its predictions depend on."""
    needs: str
    """What the lab must measure for a first prediction."""
    uses: tuple[str, ...] = ()
    """The models whose predictions it builds on."""
    has_prior: bool = False
    """It has one scope, with a live version from the first day."""
    predicts_recipes: bool = True
    """It can answer for a recipe or an analysis that is only being tried."""


_ASH_ANALYSIS = "an ash analysis with SiO2, Al2O3, CaO and iron"
MODEL_SPECS = {
    "melting": ModelSpec(
        dict.fromkeys(MELTING_POINTS, "°C"),
        ("ash", "fuel", "recipe", "melting"),
        _ASH_ANALYSIS,
        has_prior=True,
    ),
    "trend": ModelSpec(
        {f"next_{point}": "°C" for point in MELTING_POINTS},
        ("melting",),
        "the melting points of four samples of one material",
        predicts_recipes=False,
    ),
    "viscosity": ModelSpec(
        {
            "viscosity_pa_s": "Pa·s",
            **dict.fromkeys(("t25_c", "t2_5_c", "critical_c", "tap_c", "liquidus_c"), "°C"),
            "solid_pct": "%",
            "liquid_viscosity_pa_s": "Pa·s",
        },
        ("ash", "fuel", "recipe", "melting", "viscosity", "critical"),
        _ASH_ANALYSIS,
        uses=("melting",),
        has_prior=True,
    ),
    "dtg": ModelSpec(
        {
            "tg_pct": "%",
            "dtg_pct_min": "%/min",
            "ignition_c": "°C",
            "burnout_c": "°C",
            "peak_c": "°C",
            "peak_rate_pct_min": "%/min",
            "combustion_index": "%²/(s²·°C³)",
        },
        ("fuel", "recipe", "tg"),
        "a TG run of a fuel and, for a blend, a run of each component and a recipe",
    ),
}
MODELS = tuple(MODEL_SPECS)
UNITS = {model: spec.units for model, spec in MODEL_SPECS.items()}
# These span decades: their errors are factors, and their curves are read on a log scale.
LOGARITHMIC = ("viscosity_pa_s", "liquid_viscosity_pa_s", "peak_rate_pct_min", "combustion_index")
CURVES = ("viscosity_pa_s", "liquid_viscosity_pa_s", "solid_pct", "tg_pct", "dtg_pct_min")
ACTIVATION_ENERGY = "activation_energy_kj_mol"
"""Of a material with three heating rates. Its curve runs along conversion, not temperature."""
# Given only for a blend of fuels.
OCCASIONAL = ("synergy_pct_min", ACTIVATION_ENERGY)
