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
    gpus: Annotated[str, Field(pattern=r"^(all|\d+(,\d+)*)$"), BeforeValidator(device_list)] | None = None
    memory: str | None = Field(None, pattern=r"^(?i)\d+(\.\d+)?[kmg]b?$")

    @field_validator("name")
    @classmethod
    def locate_a_file(cls, name: str, info: ValidationInfo) -> str:
        return str(locate(Path(name), info)) if name.endswith(".py") else name

    def spelling(self, name: str) -> str:
        """What the step's folder is called: its name as the config spells it."""
        return name if self.name.endswith(".py") else self.name

    def is_contained(self, config: "Config") -> bool:
        return (
            self.runtime or ("docker" if self.image or self.memory or self.gpus else config.runtime)
        ) == "docker"


class Tls(Options):
    ca_file: ExistingPath
    cert: ExistingPath
    key: ExistingPath | None = None


class Pace(Options):
    """Keys of the config that may also stand among any step's options."""

    in_parallel: bool = True
    dev: bool = False


class Config(Pace):
    folder: Location
    select: StepConfig | None = None
    elements_in: list[str] | None = None
    analyse: list[StepConfig] = []
    timeout: float = Field(600, gt=0)
    runtime: Runtime = "local"
    gpu: bool = False
    cluster: str | None = None
    tls: Tls | None = None
