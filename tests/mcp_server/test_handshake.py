"""The opening requests are answered before the SDK is imported, just as the SDK would."""

import json
import subprocess
from contextlib import contextmanager

from segue.mcp.handshake import STATEFUL_VERSIONS, STATELESS_VERSION
from tests.support.machine import SEGUE


@contextmanager
def server(machine, **env):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*SEGUE, "mcp"], env=machine.env | env, text=True, **pipes) as process:

        def send(method, id=None, **params):
            message = {"jsonrpc": "2.0", "method": method, "params": params}
            print(json.dumps(message | ({"id": id} if id else {})), file=process.stdin, flush=True)
            reply = json.loads(process.stdout.readline()) if id else {}
            assert reply.get("id") == id and "error" not in reply
            return reply.get("result")

        yield send


def stateful(send, version=STATEFUL_VERSIONS[-1]):
    client = {"name": "test", "version": "1"}
    hello = send("initialize", "a", protocolVersion=version, capabilities={}, clientInfo=client)
    send("notifications/initialized")
    return hello, send("tools/list", 1)


def stateless(send):
    fields = {"protocolVersion": STATELESS_VERSION, "clientCapabilities": {}}
    meta = {f"io.modelcontextprotocol/{name}": value for name, value in fields.items()}
    return send("server/discover", "a", _meta=meta), send("tools/list", 1, _meta=meta)


def without_the_sdk(machine):
    (machine.home / "broken").mkdir()
    (machine.home / "broken/mcp.py").write_text("raise SystemExit")
    return server(machine, PYTHONPATH=str(machine.home / "broken"))


def test_a_stateless_opening(machine):
    with without_the_sdk(machine) as early, server(machine) as send:
        # The second time, it is the SDK that answers.
        assert stateless(early) == stateless(send) == stateless(send)


def test_a_stateful_opening(machine):
    with without_the_sdk(machine) as early, server(machine) as late:
        # An unknown version is left to the SDK, which offers its newest.
        assert stateful(early) == stateful(late, "1999-01-01")
    with server(machine) as send:
        hello, tools = stateful(send, STATEFUL_VERSIONS[0])
        assert hello["protocolVersion"] == STATEFUL_VERSIONS[0]
        assert send("tools/list", 2) == tools
        assert send("tools/call", 3, name="list_agent_sessions")["content"][0]["text"] == "[]"
