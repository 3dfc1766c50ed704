import threading
from contextlib import ExitStack

import pytest

from edge.service import Service
from hw_sim.site import Site
from hw_sim.unit import SimUnit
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
    """Starts the real service on the site's settings, and gives its face once it is watching."""
    with ExitStack() as stack:

        def run():
            service, stop = Service(site.config), threading.Event()
            thread = threading.Thread(target=service.run, args=(stop,))
            thread.start()
            stack.callback(thread.join)
            stack.callback(stop.set)
            until(service.face.wide)
            return service.face

        yield run
