"""The base of every message and stored record, and the kinds of value in them."""

import uuid
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    Field,
    ModelWrapValidatorHandler,
    PlainSerializer,
    SerializerFunctionWrapHandler,
    ValidationError,
    model_serializer,
    model_validator,
)

from edge.region import Box


def timestamp(time: datetime) -> str:
    """The one spelling of a time in messages and in the store. It sorts as text."""
    return time.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def new_id() -> str:
    return uuid.uuid4().hex


def _as_stored(time: datetime) -> datetime:
    if not 1969 <= time.year < 9999:
        raise ValueError("out of range")
    return time.astimezone(UTC).replace(microsecond=time.microsecond // 1000 * 1000)


Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
Text = Annotated[str, AfterValidator(lambda text: text[:1000])]
Count = Annotated[int, Field(ge=0, lt=2**53)]
Time = Annotated[AwareDatetime, AfterValidator(_as_stored), PlainSerializer(timestamp)]
RoundedBox = Annotated[Box, AfterValidator(lambda box: Box(*(round(side, 4) for side in box)))]


class Wire(BaseModel, frozen=True, allow_inf_nan=False):
    """Unknown fields are passed over, and so is a malformed optional one: no detail may cost an alarm."""

    # Which fields are written when they have no value. None stands for all.
    nullable: ClassVar[frozenset[str] | None] = frozenset()

    @model_validator(mode="wrap")
    @classmethod
    def _without_malformed(cls, fields: Any, validate: ModelWrapValidatorHandler[Any]) -> Any:
        try:
            return validate(fields)
        except ValidationError as error:
            bad = {str(detail["loc"][0]) for detail in error.errors() if detail["loc"]}
            if not bad or any(cls.model_fields[name].is_required() for name in bad):
                raise
            return validate({name: value for name, value in fields.items() if name not in bad})

    @model_serializer(mode="wrap")
    def _without_empty(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        fields: dict[str, Any] = serialize(self)
        if (nullable := self.nullable) is None:
            return fields
        return {name: value for name, value in fields.items() if value is not None or name in nullable}

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


def first_error(error: ValidationError) -> str:
    """Names the field and never repeats its value."""
    first = error.errors()[0]
    return ": ".join([*map(str, first["loc"]), first["msg"].removeprefix("Value error, ")])[:200]
