from tests.service.conftest import room, start  # noqa: F401
