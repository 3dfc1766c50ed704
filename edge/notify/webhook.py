"""HTTP POSTs of JSON or CAP, signed as the Standard Webhooks specification says."""

import asyncio
import base64
import hmac
import json
import logging
import os
import time

import httpx

from edge.model.events import Event
from edge.notify.cap import to_cap
from edge.notify.channel import Channel, Refused, Unreachable, patience, pictures_of, trusted
from edge.notify.settings import WebhookSettings, signing_key

for _library in ("httpx", "httpcore"):  # they log each URL, which may hold a token
    logging.getLogger(_library).setLevel(logging.WARNING)

# These may blame the event. A wrong address or login (401, 403, 404) never does.
_REFUSALS = {400, 406, 409, 413, 415, 422}


def signature(key: bytes, id: str, sent: int, body: bytes) -> str:
    return "v1," + base64.b64encode(hmac.digest(key, f"{id}.{sent}.".encode() + body, "sha256")).decode()


class Webhook(Channel):
    def __init__(self, settings: WebhookSettings) -> None:
        self.heartbeat = settings.heartbeat
        self._settings = settings
        self._key = signing_key(settings.secret)
        # Asynchronous only because that can be cancelled: httpx limits each wait, and not their sum.
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._client: httpx.AsyncClient | None = None

    def send(self, event: Event, bare: bool) -> None:
        pictures = pictures_of(event) if self._settings.pictures and not bare else {}
        if self._settings.format == "cap":
            content_type, body = "application/cap+xml", to_cap(event, pictures)
        else:
            encoded = {name: base64.b64encode(picture).decode() for name, picture in pictures.items()}
            content_type, body = "application/json", json.dumps(event.envelope(pictures=encoded)).encode()
        sent = int(time.time())
        headers = {
            "content-type": content_type,
            "webhook-id": event.id,
            "webhook-timestamp": str(sent),
            "webhook-signature": signature(self._key, event.id, sent, body),
        }
        response = self._runner.run(self._post_in_time(body, headers))
        answer = f"HTTP {response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}"
        if response.status_code in _REFUSALS:
            raise Refused(answer)
        if not response.is_success:
            wait = response.headers.get("retry-after", "")
            raise Unreachable(answer, float(wait) if wait.isdecimal() else 0)

    async def _post_in_time(self, body: bytes, headers: dict[str, str]) -> httpx.Response:
        answers: list[httpx.Response] = []
        post = asyncio.create_task(self._post(body, headers, answers))
        for seconds in self.waits(patience(self._settings.timeout, len(body))):
            await asyncio.wait([post], timeout=seconds)
            if post.done() or answers:  # only the status counts, so a slow body is not waited for
                break
        post.cancel()
        try:
            await post
        except (asyncio.CancelledError, httpx.HTTPError) as error:
            if not answers:
                raise Unreachable(_explain(error)) from None
        return answers[0]

    async def _post(self, body: bytes, headers: dict[str, str], answers: list[httpx.Response]) -> None:
        settings = self._settings
        self._client = self._client or httpx.AsyncClient(
            verify=trusted(settings.ca_file),
            trust_env=False,
            headers={"user-agent": "flamewatch"},
            timeout=httpx.Timeout(None, connect=settings.timeout),
        )
        url = settings.url.get_secret_value()
        async with self._client.stream("POST", url, content=body, headers=headers) as response:
            answers.append(response)
            async for _ in response.aiter_raw():  # read, to keep the connection
                pass

    def close(self) -> None:
        if self._client:
            self._runner.run(self._client.aclose())
        self._runner.close()
        self._runner, self._client = asyncio.Runner(loop_factory=asyncio.new_event_loop), None


def _explain(error: BaseException) -> str:
    if isinstance(error, asyncio.CancelledError | httpx.TimeoutException):
        return "no answer in time"
    if not isinstance(error, httpx.NetworkError):
        return "no valid answer"
    while cause := error.__cause__ or error.__context__:  # down to the system's own word
        error = cause.exceptions[0] if isinstance(cause, BaseExceptionGroup) else cause
    if isinstance(error, ConnectionError) and error.errno:
        return os.strerror(error.errno)
    return getattr(error, "strerror", None) or str(error) or "the connection was lost"
