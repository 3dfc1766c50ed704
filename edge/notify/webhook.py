"""HTTP requests of JSON, CAP or a template, signed as the Standard Webhooks specification says."""

import asyncio
import base64
import hmac
import json
import logging
import os
import time
from contextlib import aclosing
from dataclasses import dataclass, field

import httpx

from edge.model.events import Event
from edge.notify import template
from edge.notify.cap import to_cap
from edge.notify.channel import Channel, Refused, Unreachable, patience, pictures_of, trusted
from edge.notify.settings import WebhookSettings, signing_key

for _library in ("httpx", "httpcore"):  # they log each URL, which may hold a token
    logging.getLogger(_library).setLevel(logging.WARNING)

# These may blame the event. A wrong address or login (401, 403, 404) never does.
_REFUSALS = {400, 406, 409, 413, 415, 422}
_MOST_SEARCHED = 65_536  # bytes of an answer


def signature(key: bytes, id: str, sent: int, body: bytes) -> str:
    return "v1," + base64.b64encode(hmac.digest(key, f"{id}.{sent}.".encode() + body, "sha256")).decode()


@dataclass
class _Answer:
    """As much of it as has come."""

    head: httpx.Response | None = None
    body: bytearray = field(default_factory=bytearray)
    whole: bool = False


class Webhook(Channel):
    def __init__(self, settings: WebhookSettings) -> None:
        self.heartbeat = settings.heartbeat_interval
        self._settings = settings
        self._key = signing_key(settings.secret) if settings.secret else None
        # Asynchronous only because that can be cancelled: httpx limits each wait, and not their sum.
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._client: httpx.AsyncClient | None = None

    def send(self, event: Event, bare: bool) -> None:
        request = self._request(event, with_pictures=self._settings.pictures and not bare)
        response, body = self._runner.run(self._ask_in_time(request))
        status, failure = response.status_code, self._settings.failure_text
        answer = f"HTTP {status} {httpx.codes.get_reason_phrase(status)}"
        if status in _REFUSALS:
            raise Refused(answer)
        if not response.is_success:
            if (
                self._settings.auth != "digest"
                and "digest " in response.headers.get("www-authenticate", "").lower()
            ):
                answer += '; the receiver asks for auth = "digest"'
            wait = response.headers.get("retry-after", "")
            raise Unreachable(answer, float(wait) if wait.isdecimal() else 0)
        if failure and failure.encode() in body:
            raise Refused(f"the receiver answers {failure!r}")

    def _request(self, event: Event, with_pictures: bool) -> httpx.Request:
        settings = self._settings
        values = template.values_of(event, settings.camera_ids, with_pictures)
        body, sent = self._body(event, values, with_pictures), int(time.time())
        headers = httpx.Headers(
            {
                "user-agent": "flamewatch",
                "accept": "*/*",
                "webhook-id": event.id,
                "webhook-timestamp": str(sent),
            }
        )
        if body:
            headers["content-type"] = settings.content_type
        if self._key:
            headers["webhook-signature"] = signature(self._key, event.id, sent, body)
        for name, value in settings.headers.items():
            headers[name] = template.fill_header(value.get_secret_value(), values)
        url = template.fill_url(settings.url.get_secret_value(), values)
        return httpx.Request(settings.method, url, content=body, headers=headers)

    def _body(self, event: Event, values: template.Values, with_pictures: bool) -> bytes:
        settings = self._settings
        if settings.method == "GET" or (settings.body is not None and not settings.body):
            return b""
        if settings.body:
            fill = template.fill_for(settings.content_type)
            return fill(settings.body.get_secret_value().strip(), values).encode()
        pictures = pictures_of(event) if with_pictures else {}
        if settings.format == "cap":
            return to_cap(event, pictures)
        encoded = {name: base64.b64encode(picture).decode() for name, picture in pictures.items()}
        return json.dumps(event.envelope(pictures=encoded)).encode()

    async def _ask_in_time(self, request: httpx.Request) -> tuple[httpx.Response, bytes]:
        answer = _Answer()

        def known() -> httpx.Response | None:
            """Unless its words may tell of a failure, only the status counts, and no slow body is awaited."""
            return answer.head if answer.whole or not self._settings.failure_text else None

        asking = asyncio.create_task(self._ask(request, answer))
        for seconds in self.waits(patience(self._settings.timeout, len(request.content))):
            await asyncio.wait([asking], timeout=seconds)
            if asking.done() or known():
                break
        asking.cancel()
        try:
            await asking
        except (asyncio.CancelledError, httpx.HTTPError) as error:
            if not known():
                raise Unreachable(_explain(error)) from None
        assert answer.head
        return answer.head, bytes(answer.body)

    async def _ask(self, request: httpx.Request, answer: _Answer) -> None:
        settings = self._settings
        self._client = self._client or httpx.AsyncClient(
            verify=trusted(settings.ca_file),
            trust_env=False,
            auth=_login(settings),
            timeout=httpx.Timeout(None, connect=settings.timeout),
        )
        answer.head = await self._client.send(request, stream=True)
        async with aclosing(answer.head):
            async for chunk in answer.head.aiter_raw():  # read, to keep the connection
                answer.body += chunk[: _MOST_SEARCHED - len(answer.body)]
        answer.whole = True

    def close(self) -> None:
        if self._client:
            self._runner.run(self._client.aclose())
        self._runner.close()
        self._runner, self._client = asyncio.Runner(loop_factory=asyncio.new_event_loop), None


def _login(settings: WebhookSettings) -> httpx.Auth | None:
    if settings.username is None:
        return None
    scheme = httpx.DigestAuth if settings.auth == "digest" else httpx.BasicAuth
    return scheme(settings.username, settings.password.get_secret_value() if settings.password else "")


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
