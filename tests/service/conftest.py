import threading
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from edge.store.database import Database
from edge.unit.service import Service
from hw_sim.receiver import Receiver
from hw_sim.site import Site
from hw_sim.unit import SimUnit
from tests.service.stepped import SteppedUnit
from tests.service.waiting import until


@pytest.fixture
def site(tmp_path_factory):
    # A short path, because Unix sockets live in it.
    with Site(
        tmp_path_factory.mktemp("site"), unit=SimUnit(wide_size=(640, 360), zoom_size=(480, 270))
    ) as site:
        yield site


@pytest.fixture
def run(site):
    """Starts the real service on the site's settings, and gives it once it is watching."""
    with ExitStack() as stack:

        def run():
            service, stop = Service(site.config), threading.Event()
            thread = threading.Thread(target=service.run, args=(stop,))
            thread.start()
            stack.callback(thread.join)
            stack.callback(stop.set)
            until(lambda: service.api.seeing)
            return service

        yield run


@pytest.fixture
def room():
    with Receiver() as room:
        yield room


@pytest.fixture
def start(tmp_path, room):
    """Starts the real service on simulated time."""
    with ExitStack() as stack:

        def start(**options):
            stack.callback((unit := SteppedUnit(tmp_path, room, **options)).kill)
            return unit

        yield start


@pytest.fixture
def disk(monkeypatch, tmp_path):
    """While `read_only`, SQLite itself refuses every write."""
    disk, migrate = SimpleNamespace(read_only=False), Database.migrate

    def before_writing(database):
        database.connection.execute(f"PRAGMA query_only = {disk.read_only}")
        migrate(database)

    monkeypatch.setenv("RUNTIME_DIRECTORY", str(tmp_path))
    monkeypatch.setattr(Database, "migrate", before_writing)
    return disk
