#!/bin/sh
# Installed as /usr/local/bin/flamewatch: the command, with the service's settings, cache and user.
export FLAMEWATCH_CONFIG="${FLAMEWATCH_CONFIG:-/etc/flamewatch/unit.toml}"
export STATE_DIRECTORY=/var/lib/flamewatch
command=/opt/flamewatch/current/bin/flamewatch
if [ "$(id -u)" = 0 ]; then
    # As root it would leave files in the state folder that the service cannot write.
    exec runuser -u flamewatch -- env NUMBA_CACHE_DIR=/var/cache/flamewatch "$command" "$@"
fi
exec "$command" "$@"
