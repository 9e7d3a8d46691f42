"""One name for a remote, however it was cloned: `github.com/acme/shop`."""

import os
import re
from functools import cache

_URL = r"(?P<scheme>[a-z][a-z0-9+]*)://(?:.*@)?(?P<host>\[[\w:]+\]|\w[\w.-]*)(?::\d*)?/(?P<path>[^?#]+)"
_SCP = r"(?:[^/]*@)?(?P<host>\w[\w.-]+):(?!//)(?P<path>.+)"
# Hosts that only exist to offer SSH on another port.
_SSH_FRONTS = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}


def canonical(url: str) -> str | None:
    """Host and path, without scheme, credentials or port. `None` for a folder on this machine."""
    found = re.match(_URL, url.strip()) or re.match(_SCP, url.strip())
    if not found:
        return None
    host = found["host"]
    if "ssh" in found.groupdict().get("scheme", "ssh"):
        host = _real_host(host)
    path = found["path"].strip("/").removesuffix(".git").strip("/")
    host = host.lower()
    return f"{_SSH_FRONTS.get(host, host)}/{path}" if path else None


def short_name(remote: str) -> str:
    return remote.partition("/")[2]


@cache
def _real_host(alias: str) -> str:
    """Follow a `Host` alias of the SSH config. A real host's name stays, wherever it is routed."""
    config = os.path.expanduser("~/.ssh/config")
    if alias in _SSH_FRONTS.values() or not os.path.isfile(config):
        return alias
    import subprocess

    try:
        settings = subprocess.run(
            ["ssh", "-G", "-F", config, alias], input=b"", capture_output=True, timeout=5
        ).stdout.decode(errors="replace")
    except (OSError, subprocess.TimeoutExpired):
        return alias
    found = re.search(r"^hostname (\S+)$", settings, re.MULTILINE)
    if not found or ("." in alias and re.fullmatch(r"[\d.]+|.*:.*|localhost", found[1])):
        return alias
    return found[1]
