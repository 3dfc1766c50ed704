"""A camera's URL, into which people paste a login both raw and percent-encoded."""

import re
from urllib.parse import quote

_HOST = r"(?:[\w.-]+|\[[\w:.%]+\])(?::\d{1,5})?(?:[/?].*)?"
_BARE_URL = re.compile(rf"(?P<scheme>\w+)://(?P<rest>{_HOST})")
_LOGIN_URL = re.compile(rf"(?P<scheme>\w+)://(?P<user>[^:/]*)(?::(?P<password>.*))?@(?P<rest>{_HOST})")
_STRICT_LOGIN_URL = re.compile(rf"\w+://[^/?#]*@{_HOST}")
_ENCODED = re.compile(r"(?:[\w.~!$&'()*+,;=:-]|%[0-9A-Fa-f]{2})*", re.ASCII)


def split_url(url: str) -> re.Match[str] | None:
    """Into `scheme` and `rest`, with `user` and `password` if it has a login."""
    return _BARE_URL.fullmatch(url) or _LOGIN_URL.fullmatch(url)


def with_login_encoded(source: str) -> str:
    url = split_url(source)
    if not (url and url.re is _LOGIN_URL):
        return source
    return (
        f"{url['scheme']}://{_encode_once(url['user'])}:{_encode_once(url['password'] or '')}@{url['rest']}"
    )


def repaired(source: str) -> str:
    """A URL that is valid as it stands is left alone, since a later @ may belong to its path or query."""
    return source if _STRICT_LOGIN_URL.fullmatch(source) else with_login_encoded(source)


def _encode_once(part: str) -> str:
    return part if _ENCODED.fullmatch(part) else quote(part, safe="")
