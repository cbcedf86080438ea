"""How a server is set up. Each field is also a variable, as `SKERRY_DATA_DIR`."""

from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, SecretStr, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from skerry_schema.limits import Limits

SHORTEST_SECRET = 16


class Key(NamedTuple):
    name: str
    secret: SecretStr


def _parse_keys(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    pairs = [item.strip().partition(":") for item in value.split(",") if item.strip()]
    if not all(name and len(secret) >= SHORTEST_SECRET for name, _, secret in pairs):
        raise ValueError(
            f"write keys as name:secret,name:secret, with secrets of {SHORTEST_SECRET} "
            "characters or more"
        )
    return [(name, secret) for name, _, secret in pairs]


Keys = Annotated[list[Key], NoDecode, BeforeValidator(_parse_keys)]


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(
        env_prefix="SKERRY_", env_ignore_empty=True, hide_input_in_errors=True
    )

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    data_dir: Path = Path("skerry-data")
    database_url: str | None = Field(None, repr=False)
    ray_address: str | None = None
    max_cpus: PositiveInt | None = None
    role: Literal["all", "api", "runner"] = "all"
    api_keys: Keys = Field(default_factory=list)
    admin_keys: Keys = Field(default_factory=list)
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)
    ] = "info"
    lease_seconds: PositiveFloat = 15
    checkpoint_seconds: PositiveFloat = 10
    idle_seconds: PositiveFloat = 300
    max_attempts: PositiveInt = 5
    cache_bytes: PositiveInt = 2**30

    @property
    def has_keys(self) -> bool:
        return bool(self.api_keys or self.admin_keys)

    @model_validator(mode="after")
    def _is_not_open_to_the_network(self) -> Self:
        if not self.has_keys and not is_loopback(self.host):
            raise ValueError(
                f"other machines can reach {self.host!r}, so it needs keys: set "
                "SKERRY_API_KEYS=name:secret, or bind 127.0.0.1"
            )
        return self
