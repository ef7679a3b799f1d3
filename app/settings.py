"""Settings. Each has an environment variable: `contest_at` has ASHCAST_CONTEST_AT.

Those of the plant are also kept in the database: `settings_in_force` adds them.
"""

from collections.abc import Mapping
from datetime import time
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, SecretStr, TypeAdapter, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict
from tzlocal import get_localzone_name

from app.errors import RefusedError

PLANT_SETTINGS = {
    "atmosphere": "What melting and viscosity are predicted for",
    "reference_lab": "The source on whose scale predictions are given",
    "time_zone": "For dates with no offset, the nightly contest, and times in tables and pages",
    "in_use_days": "How long a material is predicted after its last record",
    "contest_at": "When the nightly contest begins",
    "contest_every_days": "Days between nightly contests",
    "seed": "Recorded with each version",
}
"""Those that every process on one database must share, with their meanings."""

BEAR_ON_PREDICTIONS = ("atmosphere", "reference_lab", "in_use_days", "seed")


def _wall_clock(moment: time) -> time:
    if moment.tzinfo:
        raise ValueError("give it without an offset, since it is in the plant's time zone")
    return moment


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ASHCAST_", env_ignore_empty=True, frozen=True)

    atmosphere: Literal["reducing", "oxidizing", "inert", "unknown"] = "reducing"
    reference_lab: str | None = None
    in_use_days: float = Field(90, gt=0, le=36_500)
    time_zone: ZoneInfo = Field(default_factory=lambda: ZoneInfo(get_localzone_name() or "UTC"))
    contest_at: Annotated[time, AfterValidator(_wall_clock)] = time(2, 30)
    contest_every_days: int = Field(1, ge=1, le=366)
    poll_s: float = Field(1.0, ge=0.05, le=3600)
    job_timeout_s: float = Field(1800, gt=0)
    workers: int | None = Field(None, ge=1)
    seed: int = Field(0, ge=0, lt=2**31)
    inbox: Path | None = None
    backups: Path | None = None
    backup_every_hours: float = Field(24, gt=0, le=24 * 366)
    backups_kept: int = Field(14, ge=1, le=1000)
    notify: SecretStr | None = None
    reports: Path | None = None
    allowed_hosts: str = ""
    upload_limit_mb: float = Field(25, gt=0, le=1000)
    session_hours: float = Field(12, gt=0, le=24 * 366)

    @property
    def host_names(self) -> list[str]:
        """The names under which other machines reach the pages."""
        return self.allowed_hosts.lower().replace(",", " ").split()

    @property
    def overridden(self) -> list[str]:
        """The plant's settings that this process was given, which go before the stored ones."""
        return [name for name in PLANT_SETTINGS if name in self.model_fields_set]

    def filled(self, stored: Mapping[str, str | None]) -> "Settings":
        """Return these settings with stored texts in place of the defaults."""
        wanted = PLANT_SETTINGS.keys() - self.model_fields_set
        texts = {name: text for name, text in stored.items() if text and name in wanted}
        return self.model_copy(update={n: parse_setting(n, text) for n, text in texts.items()})

    def machine_only(self) -> "Settings":
        """Return these settings with the plant's left to the database."""
        own = self.model_fields_set - PLANT_SETTINGS.keys()
        return self.model_construct(**{name: getattr(self, name) for name in own})

    def text_of(self, name: str) -> str:
        """Return a setting as people type it."""
        return setting_text(getattr(self, name))


def variable_of(name: str) -> str:
    """Return the environment variable of a setting."""
    return f"ASHCAST_{name.upper()}"


def setting_text(value: object) -> str:
    """Return the text that `parse_setting` turns back into this value."""
    if isinstance(value, time):
        return value.isoformat().removesuffix(":00")
    return "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)


@cache
def _parser(name: str) -> TypeAdapter[Any]:
    return TypeAdapter(Settings.model_fields[name].rebuild_annotation())


def parse_setting(name: str, text: str) -> Any:
    """Return a setting's value, or refuse the text."""
    try:
        return _parser(name).validate_python(text)
    except ValidationError as error:
        raise RefusedError(*(f"{name}: {_fault(e)}" for e in error.errors())) from error


def _fault(error: Mapping[str, Any]) -> str:
    return f"{error['msg'].removeprefix('Value error, ')}."


def load_settings(**given: Any) -> Settings:
    """Return the environment's settings. A value given here, unless None, goes before them."""
    try:
        return Settings(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        faults = (f"{variable_of(str(e['loc'][0]))}: {_fault(e)}" for e in error.errors())
        raise RefusedError(*faults) from error
