"""Selects an HTTP proxy as client/sdk/proxy.cc does.

gRPC's own selection ignores the upper-case variables, and includes loopback.
"""

import ipaddress
import re
import urllib.request
from typing import NamedTuple


class HttpProxy(NamedTuple):
    url: str  # May contain a password.
    address: str  # HOST:PORT, for messages.


def is_local_host(host: str) -> bool:
    """Returns whether `host` is loopback or a wildcard address, which also reaches this machine."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return f".{host}".endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def find_http_proxy(server: str) -> HttpProxy | None:
    """Returns the proxy that the environment selects for the gRPC target `server`."""
    address = re.sub(r"^(dns:///|dns:|ipv4:|ipv6:)", "", server.lower())
    host = address[1:].partition("]")[0] if address.startswith("[") else address.partition(":")[0]
    if address.startswith(("unix:", "unix-abstract:")) or is_local_host(host):
        return None
    variables = urllib.request.getproxies_environment()
    url = variables.get("grpc") or variables.get("https") or variables.get("http")
    exclusions = {"no": variables.get("no_grpc") or variables.get("no", "")}
    is_excluded = urllib.request.proxy_bypass_environment  # type: ignore[attr-defined]
    # The second form matches an IPv6 address without its brackets.
    if not url or is_excluded(address, exclusions) or is_excluded(f"{host}:", exclusions):
        return None
    if "://" not in url:
        url = f"http://{url}"
    if not url.startswith("http://"):
        return None
    return HttpProxy(url, url.removeprefix("http://").rpartition("@")[2].partition("/")[0])
