"""HTTP POSTs of JSON or CAP, signed as the Standard Webhooks specification says."""

import base64
import hmac
import json
import logging
import time
from contextlib import suppress

import httpx

from edge.events import Event
from edge.notify.cap import to_cap
from edge.notify.channel import Channel, Refused, Unreachable, envelope, patience, pictures_of, trusted
from edge.notify.settings import WebhookSettings, signing_key

for _library in ("httpx", "httpcore"):  # they log each URL, which may hold a token
    logging.getLogger(_library).setLevel(logging.WARNING)

# These blame the event. A wrong address or login (401, 403, 404) can be put right, so events wait for that.
_REFUSALS = {400, 406, 409, 413, 415, 422}


def signature(key: bytes, id: str, sent: int, body: bytes) -> str:
    return "v1," + base64.b64encode(hmac.digest(key, f"{id}.{sent}.".encode() + body, "sha256")).decode()


class Webhook(Channel):
    def __init__(self, settings: WebhookSettings) -> None:
        self.heartbeat = settings.heartbeat
        self._settings = settings
        self._key = signing_key(settings.secret)
        self._client: httpx.Client | None = None

    def send(self, event: Event, bare: bool) -> None:
        pictures = pictures_of(event) if self._settings.pictures and not bare else {}
        if self._settings.format == "cap":
            content_type, body = "application/cap+xml", to_cap(event, pictures)
        else:
            encoded = {name: base64.b64encode(picture).decode() for name, picture in pictures.items()}
            content_type, body = "application/json", json.dumps(envelope(event, pictures=encoded)).encode()
        sent = int(time.time())
        headers = {
            "content-type": content_type,
            "webhook-id": event.id,
            "webhook-timestamp": str(sent),
            "webhook-signature": signature(self._key, event.id, sent, body),
        }
        response = self._post(body, headers)
        answer = f"HTTP {response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}"
        if response.status_code in _REFUSALS:
            raise Refused(answer)
        if not response.is_success:
            wait = response.headers.get("retry-after", "")
            raise Unreachable(answer, float(wait) if wait.isdecimal() else 0)

    def _post(self, body: bytes, headers: dict[str, str]) -> httpx.Response:
        settings = self._settings
        if self._client is None:
            self._client = httpx.Client(
                verify=trusted(settings.ca_file), trust_env=False, headers={"user-agent": "flamewatch"}
            )
        url = settings.url.get_secret_value()
        timeout = httpx.Timeout(patience(settings.timeout, len(body)), connect=settings.timeout)
        try:
            with self._client.stream("POST", url, content=body, headers=headers, timeout=timeout) as response:
                # Only the status counts. A short body is read to keep the connection; an endless one is not.
                with suppress(httpx.HTTPError):
                    for count, _ in enumerate(response.iter_raw()):
                        if count:
                            break
                return response
        except httpx.TimeoutException:
            raise Unreachable("no answer in time") from None
        except httpx.HTTPError as error:
            raise Unreachable(
                str(error) if isinstance(error, httpx.NetworkError) else "no valid answer"
            ) from None

    def close(self) -> None:
        if self._client:
            self._client.close()
