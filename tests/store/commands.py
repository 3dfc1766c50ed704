from typer.testing import CliRunner

from edge.cli import build_app
from edge.store.log import Log, LogQuery


def flamewatch(*words):
    result = CliRunner().invoke(build_app(), list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def logged(state_dir, *kinds, **filters):
    """Oldest first."""
    with Log(state_dir) as log:
        return [entry.event for entry in log.search(LogQuery(kinds=kinds, **filters))][::-1]
