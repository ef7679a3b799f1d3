"""The commands, in the order that the help lists them, each with the module that defines it."""

_BY_MODULE = (
    ("importing", "import"),
    ("predictions", "latest predict"),
    ("explain", "explain"),
    ("kinetics", "kinetics"),
    ("plan", "plan sweep suggest"),
    ("status", "status"),
    ("alarms", "alarms acknowledge"),
    ("status", "limit labs"),
    ("inspect", "inspect"),
    ("digitize", "digitize"),
    ("corrections", "suspects confirm retract undo redo rename mappings log"),
    ("export", "export"),
    ("history", "history"),
    ("choices", "methods promote rollback release refit"),
    ("settings", "settings"),
    ("papers", "reproduce prior"),
    ("backup", "backup restore move"),
    ("pictures", "pictures"),
    ("users", "users"),
)
COMMANDS = {name: f"app.cli.{module}" for module, names in _BY_MODULE for name in names.split()}
