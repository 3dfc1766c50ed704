import os
from contextlib import ExitStack
from pathlib import Path

import pytest

CORPUS = Path(__file__).parents[2] / "shared" / "corpus"


@pytest.fixture(scope="session")
def corpus():
    if not CORPUS.is_dir():
        pytest.skip("needs the corpus in ../shared/corpus")
    return CORPUS


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture(scope="session", autouse=True)
def shared_memory(tmp_path_factory):
    """So that a pause which a test leaves standing is not left on the machine."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("edge.unit.standing_pauses._SHARED_MEMORY", tmp_path_factory.mktemp("memory"))
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything, so a skip there is a test that silently stopped running."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
    return report
