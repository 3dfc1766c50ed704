import pytest

from hw_sim.mosquitto import MOSQUITTO, Mosquitto
from hw_sim.unit import SimUnit
from tests.web.rig import CHROMIUM, DESK, chromium, running_unit


@pytest.fixture(scope="module")
def unit(tmp_path_factory):
    """Shared by a module's tests, so each leaves it as it found it."""
    cameras = SimUnit(wide_size=(640, 360), zoom_size=(480, 270))
    with running_unit(
        tmp_path_factory.mktemp("unit"), cameras, evidence={"clip_before": 2, "clip_after": 2}
    ) as unit:
        yield unit


@pytest.fixture
def broker(tmp_path):
    if not MOSQUITTO:
        pytest.skip("needs mosquitto")
    with Mosquitto(tmp_path) as broker:
        yield broker


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs chromium")
    with chromium() as browser:
        yield browser


@pytest.fixture
def new_page(browser):
    """Each is another person's. A script error, or a refusal by the content policy, fails the test."""
    pages, errors = [], []

    def new_page(url=None):
        pages.append(page := browser.new_page(viewport=DESK))
        page.set_default_timeout(90_000)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda line: "Content Security" in line.text and errors.append(line.text))
        if url:
            page.goto(url)
        return page

    yield new_page
    for page in pages:
        page.context.close()
    assert not errors


@pytest.fixture
def page(new_page):
    return new_page()
