"""Access control: the Host, Origin and API token checks."""

import hmac
import ipaddress
from urllib.parse import urlsplit

from flask import Request
from werkzeug.exceptions import Forbidden, Unauthorized

# Requests with any other method may change state, and require the token.
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


def is_loopback(host: str | None) -> bool:
    """Return True if `host` is `localhost` or a loopback IP address."""
    try:
        address = ipaddress.ip_address(host or "")
    except ValueError:
        return host == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def _parse_authority(url: str) -> tuple[str, str | None]:
    """Return the lower-case host:port of `url`, and its hostname. Both are empty if malformed."""
    try:
        parts = urlsplit(url)
        return parts.netloc.lower(), parts.hostname
    except ValueError:
        return "", None


def check_loopback(request: Request) -> None:
    """Raise Forbidden unless both the Host header and the client address are loopback."""
    # The Host check prevents DNS rebinding. The address check is needed under gunicorn, where the
    # application does not know its bind address.
    _, hostname = _parse_authority("//" + request.headers.get("Host", ""))
    if not (is_loopback(hostname) and is_loopback(request.remote_addr)):
        raise Forbidden(
            "without an API token, only this machine may call, as localhost or 127.0.0.1"
        )


def check_origin(request: Request) -> None:
    """Raise Forbidden if Origin or Sec-Fetch-Site identifies a cross-origin request."""
    authority, _ = _parse_authority("//" + request.headers.get("Host", ""))
    origin, fetch_site = request.headers.get("Origin"), request.headers.get("Sec-Fetch-Site")
    is_cross_origin_write = request.method not in SAFE_METHODS and fetch_site in (
        "cross-site",
        "same-site",
    )
    if is_cross_origin_write or (origin is not None and _parse_authority(origin)[0] != authority):
        raise Forbidden("pages of other sites may not call this service")


def check_token(request: Request, expected_token: str, allow_form_field: bool) -> None:
    """Raise Unauthorized unless `request` carries `expected_token`.

    It is read from the Authorization header or, with `allow_form_field`, the form field `token`.
    """
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        token = request.form.get("token", "") if allow_form_field else ""
    if not hmac.compare_digest(token.strip().encode(), expected_token.encode()):
        raise Unauthorized("the API token is missing or wrong: send Authorization: Bearer TOKEN")
