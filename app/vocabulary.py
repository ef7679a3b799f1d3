"""The lab's words. This module imports nothing, so every layer can use it at no cost."""

# The oxides that the models use, in the order of every composition array.
OXIDES = (
    "SiO2", "Al2O3", "Fe2O3", "FeO", "CaO", "MgO", "TiO2", "Na2O", "K2O", "SO3", "P2O5", "MnO",
)  # fmt: skip
MELTING_POINTS = ("it_c", "st_c", "ht_c", "ft_c")
FUEL_VALUES = (
    "moisture_pct", "ash_pct", "volatile_pct", "fixed_carbon_pct",
    "carbon_pct", "hydrogen_pct", "nitrogen_pct", "sulfur_pct", "oxygen_pct",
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
