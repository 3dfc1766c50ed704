"""The base of every table in unit.toml."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """Unknown keys are errors, and no error repeats a value, since it may be a password.

    The string below each key is its entry in docs/settings.md, which `make docs` writes.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True, allow_inf_nan=False)
