import signal
from pathlib import Path

import typer

from edge.cli.options import ConfigOption


def register(app: typer.Typer) -> None:
    app.command()(run)


def run(config: ConfigOption = Path("unit.toml")) -> None:
    """Watch for fire until stopped. SIGHUP reloads the settings."""
    from edge.config import load_config
    from edge.runtime.signals import reload_on_signal, stop_on_signal
    from edge.runtime.systemd import logging_to_stderr

    stop = stop_on_signal()
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    settings = load_config(config)  # before the slow imports, so that a mistake is named at once

    from edge.service import Service

    with logging_to_stderr():
        service = Service(config, settings)
        reload_on_signal(service.face.reload)
        service.run(stop)
