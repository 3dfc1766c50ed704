#!/bin/sh
# Installs this checkout as the service on a Debian board, or upgrades to it:  sudo systemd/install.sh
# The running version goes on watching until the new one is built, has raised an alarm on a test video and
# has accepted the settings.
set -eu
umask 022

source=$(dirname "$(dirname "$(readlink -f "$0")")")
current=/opt/flamewatch/current
release=/opt/flamewatch/$(date -u +%Y%m%dT%H%M%S)
config=/etc/flamewatch/unit.toml

fail() {
    echo "install.sh: $1" >&2
    exit 1
}

as_service() {
    (cd / && runuser -u flamewatch -- env NUMBA_CACHE_DIR=/var/cache/flamewatch "$@")
}

switch_to() {
    ln -sfn "$1" "$current.new"
    mv -T "$current.new" "$current"
    install -D -m 644 "$1/systemd/flamewatch.service" /etc/systemd/system/flamewatch.service
    systemctl daemon-reload
}

[ "$(id -u)" = 0 ] || fail "run it with sudo"
python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' || fail "Python 3.11 or later is needed"
python3 -c 'import ensurepip' 2>/dev/null || { apt-get update && apt-get install -y python3-venv; }

install -D -m 644 "$source/systemd/flamewatch.sysusers" /etc/sysusers.d/flamewatch.conf
systemd-sysusers /etc/sysusers.d/flamewatch.conf
install -d -m 750 -g flamewatch /etc/flamewatch /etc/flamewatch/credentials
install -d -m 700 -o flamewatch -g flamewatch /var/lib/flamewatch /var/cache/flamewatch

previous=$(readlink "$current" || true)
trap '[ "$(readlink "$current")" = "$release" ] || rm -rf "$release"' EXIT
python3 -m venv "$release"
"$release/bin/pip" install --quiet "$source"
cp -r "$source/docs" "$source/systemd" "$release"
echo "Compiling the detector for this board."
as_service "$release/bin/python" -c 'import edge; edge.Detector().warm_up()'
as_service "$release/bin/python" -m hw_sim.acceptance ||
    fail "the new version raised no alarm on a test video, so nothing was changed"

[ -e "$config" ] || install -m 640 -g flamewatch "$source/firmware_config/unit.toml" "$config"
as_service "$release/bin/flamewatch" check --config "$config" --settings-only >/dev/null ||
    fail "the new version refuses the settings, so nothing was changed"

install -D -m 755 "$source/systemd/flamewatch.sh" /usr/local/bin/flamewatch
install -D -m 644 "$source/firmware_config/70-flamewatch.rules" /etc/udev/rules.d/70-flamewatch.rules
{ udevadm control --reload && udevadm trigger -s tty -s gpio -s usb; } || echo "The device rules apply at the next boot."

switch_to "$release"
systemctl enable flamewatch
if ! systemctl restart flamewatch; then
    [ -n "$previous" ] || fail "the service did not start; see journalctl -u flamewatch"
    switch_to "$previous"
    systemctl restart flamewatch
    fail "the new version did not start, so the old one is back; see journalctl -u flamewatch"
fi
for old in /opt/flamewatch/2*; do
    [ "$old" = "$release" ] || [ "$old" = "$previous" ] || rm -rf "$old"
done
echo "Flamewatch is running. Edit $config, then: sudo systemctl restart flamewatch && sudo flamewatch check"
