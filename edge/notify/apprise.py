"""Phones, chat and e-mail, through Apprise."""

import threading
from concurrent.futures import Future, wait

from apprise import Apprise, AppriseAttachment, NotifyFormat, NotifyType
from apprise.attachment.memory import AttachMemory

from edge.model.event_type import EventType
from edge.model.events import Event, FireEvent
from edge.model.wording import details
from edge.notify.channel import Channel, Unreachable, patience, pictures_of
from edge.notify.recipients import services_for
from edge.notify.settings import AppriseSettings

TIMEOUT_S = 30.0
_MOST_UNFINISHED = 16
_MARKUP = frozenset("<>&*[]`@~\\")
_TONES = {
    EventType.ALARM: NotifyType.FAILURE,
    EventType.SUSPECT: NotifyType.WARNING,
    EventType.TROUBLE_RAISED: NotifyType.WARNING,
    EventType.TROUBLE_CLEARED: NotifyType.SUCCESS,
    EventType.PAUSE_STARTED: NotifyType.WARNING,
    EventType.RESET: NotifyType.SUCCESS,
}


class AppriseChannel(Channel):
    proof = "the service accepted it: check that it was received"

    def __init__(self, settings: AppriseSettings, recipient: int) -> None:
        self.repeat = 60 * settings.repeat_minutes if settings.lists(EventType.ALARM) else 0
        self._settings = settings
        self._service = services_for(settings.url)[recipient]
        self._unfinished: dict[str, Future[bool]] = {}  # by event

    def wants(self, event: Event) -> bool:
        """A phone rings for the first zoom picture, and not for each after it."""
        return (
            not isinstance(event, FireEvent)
            or event.type is not EventType.UPDATE
            or event.picture_number == 1
        )

    def send(self, event: Event, bare: bool) -> None:
        """Apprise cannot be interrupted, so a late send is left running, and a retry waits for that one."""
        attach = self._settings.pictures and self._service.attachment_support and not bare
        pictures, name = pictures_of(event) if attach else {}, self._service.service_name
        sent = self._unfinished.pop(event.id, None) or self._start(event, pictures)
        seconds = patience(TIMEOUT_S, sum(map(len, pictures.values())))
        if not any(wait([sent], each).done for each in self.waits(seconds)):
            self._unfinished[event.id] = sent
            raise Unreachable(f"{name} gave no answer in time")
        if not sent.result():
            raise Unreachable(f"{name} did not take the message")

    def _start(self, event: Event, pictures: dict[str, bytes]) -> Future[bool]:
        if len(self._unfinished) >= _MOST_UNFINISHED:
            self._unfinished = {id: sent for id, sent in self._unfinished.items() if not sent.done()}
        if len(self._unfinished) >= _MOST_UNFINISHED:
            raise Unreachable(f"{self._service.service_name} has not answered the earlier messages")
        sent: Future[bool] = Future()

        def send() -> None:
            try:
                # Apprise cannot say why a service failed, so the words get a second chance alone.
                sent.set_result(self._notify(event, pictures) or bool(pictures and self._notify(event, {})))
            except Exception as error:
                sent.set_exception(error)

        threading.Thread(target=send, name="apprise", daemon=True).start()
        return sent

    def _notify(self, event: Event, pictures: dict[str, bytes]) -> bool:
        attachments = AppriseAttachment()
        for name, picture in pictures.items():
            attachments.add(AttachMemory(content=picture, name=f"{name}.jpg", mimetype="image/jpeg"))
        title, lines = event.summary or event.type.value, [*details(event), f"Event: {event.id}"]
        if _MARKUP.intersection(title):  # Apprise escapes a body for each service, but not a title
            title, lines = "".join(" " if each in _MARKUP else each for each in title), [title, *lines]
        if isinstance(event, FireEvent) and event.repeat:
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
