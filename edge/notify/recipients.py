"""An Apprise URL as one service for each recipient, since Apprise cannot say which of several failed."""

import copy
import logging

from apprise import Apprise, AppriseAsset, NotifyBase
from pydantic import SecretStr

# Their messages quote the URL, which is the login.
logging.getLogger("apprise").disabled = True
logging.getLogger("urllib3").setLevel(logging.CRITICAL)

# Where Apprise's services keep their recipients: the lists that their `__len__` counts.
_LISTS = (
    "targets", "topics", "channels", "channel_ids", "users", "dm_users", "groups", "rooms", "phone",
    "devices", "target_phones", "target_groups", "subreddits", "members",
)  # fmt: skip


def services_for(url: SecretStr) -> list[NotifyBase]:
    asset = AppriseAsset(app_id="Flamewatch", app_desc="Flamewatch", app_url="", async_mode=False)
    service = Apprise.instantiate(url.get_secret_value(), asset=asset)
    if service is None:
        raise ValueError("is not a complete Apprise URL, such as mailtos://user:password@example.com")
    if len(service) < 2:  # one request reaches them all
        return [service]
    lists = {name: each for name, each in vars(service).items() if name in _LISTS and isinstance(each, list)}
    services = []
    for name, recipients in lists.items():
        for recipient in recipients:
            services.append(single := copy.copy(service))
            vars(single).update({other: [] for other in lists} | {name: [recipient]})
    return services or [service]


def addresses_for(url: SecretStr) -> list[str]:
    return [service.url() for service in services_for(url)]  # type: ignore[no-untyped-call]
