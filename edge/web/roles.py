"""What a user may do."""

from enum import StrEnum


class Role(StrEnum):
    VIEWER = "viewer"  # sees everything
    OPERATOR = "operator"  # and may act
