import signal

import typer

from edge.cli.options import DEFAULT_CONFIG, ConfigOption


def register(app: typer.Typer) -> None:
    app.command()(run)


def run(config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Watch for fire until stopped. SIGHUP reloads the settings."""
    from edge.unit import heap
    from edge.unit.last_good import settings_to_start
    from edge.unit.signals import reload_on_signal, stop_on_signal
    from edge.unit.systemd import logging_to_stderr

    heap.use_one_heap()
    stop = stop_on_signal()
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    settings = settings_to_start(config)  # before the slow imports, so that a fatal mistake is named at once

    from edge.unit.service import Service

    heap.compile_apart()
    with logging_to_stderr():
        while True:
            service = Service(config, settings)
            service.may_restart = True
            reload_on_signal(service.reload)
            service.run(stop)
            if stop.is_set():
                return
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            settings = settings_to_start(config)  # a restore may have brought others
