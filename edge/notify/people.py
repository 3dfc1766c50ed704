"""Phones, chat and e-mail, through Apprise."""

import logging

from apprise import Apprise, AppriseAsset, AppriseAttachment, NotifyBase, NotifyFormat, NotifyType
from apprise.attachment.memory import AttachMemory
from pydantic import SecretStr

from edge.events import Event, EventType
from edge.notify.channel import Channel, Unreachable, pictures_of
from edge.notify.settings import AppriseSettings
from edge.notify.wording import details

# Their messages quote the URL, which is the login.
logging.getLogger("apprise").disabled = True
logging.getLogger("urllib3").setLevel(logging.CRITICAL)

_MARKUP = frozenset("<>&*[]`@~\\")
_TONES = {
    EventType.ALARM: NotifyType.FAILURE,
    EventType.SUSPECT: NotifyType.WARNING,
    EventType.TROUBLE_RAISED: NotifyType.WARNING,
    EventType.TROUBLE_CLEARED: NotifyType.SUCCESS,
    EventType.RESET: NotifyType.SUCCESS,
}


def service_for(url: SecretStr) -> NotifyBase:
    asset = AppriseAsset(app_id="Flamewatch", app_desc="Flamewatch", app_url="", async_mode=False)
    service = Apprise.instantiate(url.get_secret_value(), asset=asset)
    if service is None:
        raise ValueError("is not a complete Apprise URL, such as mailtos://user:password@example.com")
    return service


class People(Channel):
    proof = "the service accepted it: check that it was received"

    def __init__(self, settings: AppriseSettings) -> None:
        self.carries_alarms = EventType.ALARM in settings.events
        self.repeat = 60 * settings.repeat_minutes if self.carries_alarms else 0
        self._settings = settings
        self._service = service_for(settings.url)

    def wants(self, event: Event) -> bool:
        events = self._settings.events
        if event.type is EventType.UPDATE and event.data.get("picture_number") != 1:
            return False  # a phone rings for the first zoom picture, and not for each after it
        # Those who were not told of a suspect are not told what became of it.
        return event.type in events and (event.data.get("alarmed", True) or EventType.SUSPECT in events)

    def send(self, event: Event, bare: bool) -> None:
        attach = self._settings.pictures and self._service.attachment_support and not bare
        pictures = pictures_of(event) if attach else {}
        # Apprise cannot say why a service failed, so the words get a second chance without the pictures.
        if not (self._notify(event, pictures) or (pictures and self._notify(event, {}))):
            raise Unreachable(f"{self._service.service_name} did not take the message")

    def _notify(self, event: Event, pictures: dict[str, bytes]) -> bool:
        attachments = AppriseAttachment()
        for name, picture in pictures.items():
            attachments.add(AttachMemory(content=picture, name=f"{name}.jpg", mimetype="image/jpeg"))
        title, lines = event.data["summary"], [*details(event), f"Event: {event.id}"]
        if _MARKUP.intersection(title):  # Apprise escapes a body for each service, but not a title
            title, lines = "".join(" " if each in _MARKUP else each for each in title), [title, *lines]
        if "repeat" in event.data:
            title = f"Still not acknowledged: {title}"
        return bool(
            Apprise(self._service).notify(
                title=title,
                body="\n".join(lines),
                body_format=NotifyFormat.TEXT,  # so that names are escaped for a service that takes markup
                notify_type=_TONES.get(event.type, NotifyType.INFO),
                attach=attachments or None,
            )
        )
