"""The keys of a config file."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from mtriage.plugins.options import ExistingPath, Location, Options, locate

Runtime = Literal["local", "docker"]


def device_list(value: object) -> object:
    return ",".join(map(str, value)) if isinstance(value, list) else value


class StepConfig(Options):
    name: str
    config: dict[str, Any] = {}
    runtime: Runtime | None = None
    image: str | None = None
    gpus: Annotated[str | None, BeforeValidator(device_list), Field(pattern=r"^(all|\d+(,\d+)*)$")] = None
    memory: str | None = Field(None, pattern=r"^(?i)\d+(\.\d+)?[kmg]b?$")

    @field_validator("name")
    @classmethod
    def locate_a_file(cls, name: str, info: ValidationInfo) -> str:
        return str(locate(Path(name), info)) if name.endswith(".py") else name

    def is_contained(self, config: "Config") -> bool:
        return (
            self.runtime or ("docker" if self.image or self.memory or self.gpus else config.runtime)
        ) == "docker"


class Tls(Options):
    ca_file: ExistingPath
    cert: ExistingPath
    key: ExistingPath | None = None


class Config(Options):
    folder: Location
    select: StepConfig
    analyse: list[StepConfig] = []
    timeout: float = Field(600, gt=0)
    runtime: Runtime = "local"
    gpu: bool = False
    cluster: str | None = None
    tls: Tls | None = None
