"""What the demo does by itself when nobody is there to press its buttons."""

from collections import Counter
from typing import Any

from edge.model.commands import IncidentCommand
from edge.room.backend import RoomBackend
from edge.unit.api import Api
from edge.web.backend import Switchboard
from hw_sim.narrator import Narrator
from hw_sim.receiver import Message, Receiver

QUIET_S = 3.0


def tour_unit(story: Narrator, board: Switchboard, room: Receiver, api: Api) -> None:
    def expect(type: str, count: int, incident: int | None = None) -> Message:
        def arrived() -> list[Message]:
            messages = [each for each in room.messages if each.type == type]
            return [each for each in messages if incident in (None, each.data.get("incident"))][count - 1 :]

        return story.expect(f"{type} at the room", arrived)[0]

    story.pause(QUIET_S)
    story.say("site", "A fire starts in the west yard.")
    board.turn("west", True)
    first = expect("fire.alarm", 1).data["incident"]
    expect("fire.update", 1, first)
    story.say("site", "An operator acknowledges it.")
    if any(each.number == first for each in api.state.incidents):  # or somebody at the console was quicker
        api.command(IncidentCommand(action="acknowledge", incident=first, by="the operator"))
    story.pause(2)

    story.say("site", "A second fire starts in the east yard.")
    board.turn("east", True)
    expect("fire.update", 1, expect("fire.alarm", 2).data["incident"])
    story.pause(1)

    story.say("site", "Someone pulls the wide camera's cable.")
    board.turn("camera", True)
    expect("trouble.raised", 1)
    for camera in api.cameras[1:]:
        story.say("site", f"Meanwhile a fire starts before {camera.name}.")
        board.turn(f"camera-{camera.number}", True)
        expect("fire.update", 1, expect("fire.alarm", camera.number + 1).data["incident"])
    story.say("site", "The cable is put back. The fires still burn, and are the same incidents.")
    board.turn("camera", False)
    expect("trouble.cleared", 1)


def tour_room(story: Narrator, board: Switchboard, room: RoomBackend, real_unit: str, units: int) -> None:
    def shown() -> list[dict[str, Any]]:
        return list(room.snapshot(None)["units"])

    def tally() -> None:
        states = Counter(unit["state"] for unit in shown())
        story.say("page", ", ".join(f"{count} {state}" for state, count in sorted(states.items())), "bold")

    story.expect("word from every unit", lambda: sum(not unit["lost"] for unit in shown()) >= units)
    tally()
    story.say("site", f"A fire starts at {real_unit}, which runs the real detector.")
    board.turn("west", True)
    alarms = story.expect(
        "alarm on the page",
        lambda: [
            each
            for unit in shown()
            if unit["name"] == real_unit
            for each in unit["incidents"]
            if each["alarmed"]
        ],
    )
    tally()
    story.say("site", "An operator in the room acknowledges it.")
    if incident := room.open_incident(alarms[0]["id"]):
        room.command(
            incident, IncidentCommand(action="acknowledge", incident=incident.number, by="the operator")
        )

    story.say("site", "Fires start at every tenth of the other units.")
    board.turn("many", True)
    story.pause(QUIET_S)
    tally()

    story.say("site", "The last unit falls silent.")
    board.turn("silent", True)
    lost = story.expect("lost unit", lambda: [unit["name"] for unit in shown() if unit["lost"]])
    story.say("page", f"{lost[0]} is lost", "yellow")
    tally()
