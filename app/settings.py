"""Settings, each read from an environment variable: `contest_at` from ASHCAST_CONTEST_AT."""

from datetime import time
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo

from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict
from tzlocal import get_localzone_name

from app.errors import RefusedError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ASHCAST_", env_ignore_empty=True, frozen=True)

    atmosphere: Literal["reducing", "oxidizing", "inert", "unknown"] = "reducing"
    reference_lab: str | None = None
    in_use_days: float = Field(90, gt=0, le=36_500)
    time_zone: ZoneInfo = Field(default_factory=lambda: ZoneInfo(get_localzone_name() or "UTC"))
    contest_at: time = time(2, 30)
    contest_every_days: int = Field(1, ge=1, le=366)
    poll_s: float = Field(1.0, ge=0.05, le=3600)
    job_timeout_s: float = Field(1800, gt=0)
    workers: int | None = Field(None, ge=1)
    seed: int = Field(0, ge=0, lt=2**31)
    inbox: Path | None = None
    allowed_hosts: str = ""
    upload_limit_mb: float = Field(25, gt=0, le=1000)
    session_hours: float = Field(12, gt=0, le=24 * 366)

    @property
    def host_names(self) -> list[str]:
        """The names under which other machines reach the pages."""
        return self.allowed_hosts.lower().replace(",", " ").split()


def load_settings(**given: Any) -> Settings:
    """A value given here, unless None, goes before the environment's."""
    try:
        return Settings(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        faults = (f"ASHCAST_{str(e['loc'][0]).upper()}: {e['msg']}." for e in error.errors())
        raise RefusedError(*faults) from error
