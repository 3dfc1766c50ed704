"""The demo's buttons: fires to light and things to break."""

from collections.abc import Mapping, Sequence
from functools import partial

from edge.web.backend import Switch
from hw_sim.fleet import Fleet, FleetUnit
from hw_sim.props import Flame, Prop
from hw_sim.site import Site


def site_switches(site: Site, flames: Sequence[Flame]) -> dict[str, Switch]:
    def fire(side: str, flame: Flame, bearing: float, elevation: float, width: float) -> Switch:
        lit: list[Prop] = []

        def turn(on: bool) -> None:
            if on:
                lit.append(site.ignite(bearing, elevation, width, flame))
            else:
                site.unit.world.remove(lit.pop())

        return Switch(f"Light a fire: {side}", f"Put out the {side} fire", turn)

    def cover(on: bool) -> None:
        site.wide.fault = "covered" if on else None

    def overheat(on: bool) -> None:
        site.board.ambient, site.board.temperature = (75.0, 88.0) if on else (25.0, 45.0)

    further = {
        f"camera-{number}": fire(f"camera {number}", Flame(number), bearing + 10, -14, 7)
        for number, bearing in enumerate(site.bearings, start=2)
    }
    return {
        "west": fire("west", flames[0], -22, -14, 6),
        "east": fire("east", flames[1], 24, -11, 5),
        **further,
        "camera": Switch(
            "Unplug the wide camera",
            "Plug the camera in",
            lambda on: site.wide.stop() if on else site.wide.start(),
        ),
        "cover": Switch("Cover the lens", "Uncover the lens", cover),
        "head": Switch(
            "Cut the head's cable", "Mend the head's cable", partial(setattr, site.link.faults, "unplugged")
        ),
        "room": Switch(
            "Stop the webhook",
            "Start the webhook",
            lambda on: site.room.stop() if on else site.room.start(),
        ),
        "heat": Switch("Overheat the board", "Cool the board", overheat),
    }


def fleet_switches(fleet: Fleet, pictures: Mapping[str, bytes]) -> dict[str, Switch]:
    def fires(units: Sequence[FleetUnit], on: bool) -> None:
        for unit in units:
            if on:
                unit.alarm(pictures)
            else:
                unit.put_out()

    def blind(on: bool) -> None:
        message = "No video from the wide camera, so the unit is blind there"
        fleet.do(partial(middle.report, "wide.lost", message if on else None))

    tenth, middle, last = fleet.units[::10], fleet.units[len(fleet.units) // 2], fleet.units[-1]
    return {
        "many": Switch(
            "Light a fire at every tenth unit",
            "Put those fires out",
            lambda on: fleet.do(partial(fires, tenth, on)),
        ),
        "blind": Switch(f"Blind {middle.name}", f"Mend {middle.name}", blind),
        "silent": Switch(f"Cut off {last.name}", f"Reconnect {last.name}", partial(fleet.cut, last)),
    }
