"""The lab's words. This module imports nothing, so every layer can use it at no cost."""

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
MODELS = ("melting", "trend", "viscosity", "dtg")
RATIOS = (
    "base_acid_ratio", "silica_ratio", "silica_alumina_ratio", "basicity",
    "slagging_index", "fouling_index",
)  # fmt: skip

# The quantities that each model always gives, with their units.
UNITS = {
    "melting": dict.fromkeys(MELTING_POINTS, "°C"),
    "trend": {f"next_{point}": "°C" for point in MELTING_POINTS},
    "viscosity": {"viscosity_pa_s": "Pa·s", "t25_c": "°C", "t2_5_c": "°C"},
    "dtg": {
        "tg_pct": "%",
        "dtg_pct_min": "%/min",
        "ignition_c": "°C",
        "burnout_c": "°C",
        "peak_c": "°C",
        "peak_rate_pct_min": "%/min",
        "combustion_index": "%²/(s²·°C³)",
    },
}
CURVES = ("viscosity_pa_s", "tg_pct", "dtg_pct_min")
# Given only for a slag that was seen to crystallise, and for a blend of fuels.
OCCASIONAL = ("critical_c", "synergy_pct_min")
