"""JSON values, and the base of the models that hold them."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict
from pydantic_core import from_json, to_json

from mtriage.text import all_readable


def plain(value: Any) -> Any:
    """The value as JSON holds it: arrays become lists, and NaN becomes null."""

    def from_array(item: object) -> object:
        if hasattr(item, "tolist"):
            return all_readable(item.tolist())
        raise ValueError(f"a {type(item).__name__} cannot be stored as JSON")

    return from_json(to_json(all_readable(value), fallback=from_array, inf_nan_mode="null"))


Data = Annotated[dict[str, Any], BeforeValidator(plain)]


class Model(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, arbitrary_types_allowed=True, allow_inf_nan=False, defer_build=True
    )
