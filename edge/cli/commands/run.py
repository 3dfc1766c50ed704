import signal

import typer

from edge.cli.options import DEFAULT_CONFIG, ConfigOption


def register(app: typer.Typer) -> None:
    app.command()(run)


def run(config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Watch for fire until stopped. SIGHUP reloads the settings."""
    from edge.config import load_config
    from edge.runtime import memory
    from edge.runtime.signals import reload_on_signal, stop_on_signal
    from edge.runtime.systemd import logging_to_stderr

    memory.use_one_heap()
    stop = stop_on_signal()
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    settings = load_config(config)  # before the slow imports, so that a mistake is named at once

    from edge.service import Service

    memory.compile_apart()
    with logging_to_stderr():
        service = Service(config, settings)
        memory.release_start_up_code()
        reload_on_signal(service.face.reload)
        service.run(stop)
