"""What a command needs beyond what a running unit does."""

from importlib.util import find_spec

from edge.errors import FlamewatchError

_LEARN = ("sklearn", "threadpoolctl")


def require_learn_extra() -> None:
    if not all(map(find_spec, _LEARN)):
        raise FlamewatchError(
            'this command needs the learn extra: in a checkout, run  pip install ".[learn]"'
        )
