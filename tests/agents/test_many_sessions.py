"""One file may hold many sessions. Reading them all must not parse it once for each."""

import json
import os
import sys
from base64 import b64encode

import pytest

from segue.agents import AGENTS
from segue.agents.reading import Reading
from tests.support.folders import CONFIG
from tests.support.logs import amazon_q, copilot, kiro
from tests.support.logs.cursor import store
from tests.support.protobuf import message
from tests.support.reading import logs_of, said, sessions_of


def q_folders(machine, count):
    for number in range(count):
        amazon_q.Log(machine, cwd=f"/srv/{number}").turn("Hello.")


def kiro_chats(machine, count):
    for _ in range(count):
        kiro.DatabaseLog(machine).turn("Hello.")


def q_tabs(machine, count):
    def tab(number):
        use = {"toolUseId": "t", "name": "fsRead", "input": {"paths": [f"/srv/{number}/a.py"]}}
        messages = [{"type": "prompt", "body": "Hello."}, {"type": "answer", "toolUses": [use]}]
        return {"historyId": str(number), "conversations": [{"messages": messages}]}

    path = machine.home / f".aws/amazonq/history/chat-history-{'0' * 32}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    tabs = {"name": "tabs", "data": [tab(number) for number in range(count)]}
    path.write_text(json.dumps({"collections": [tabs]}))


def cursor_tabs(machine, count):
    tabs = [{"tabId": str(n), "bubbles": [{"type": 1, "text": "Hello."}]} for n in range(count)]
    path = machine.home / CONFIG / "Cursor/User/workspaceStorage/w1/state.vscdb"
    store(path, {"aiChat.chatdata": {"tabs": tabs}})


def windsurf_cache(machine, count):
    steps = message((2, message((19, message((2, "Hello."))))))
    members = {
        f"windsurf.state.cachedActiveTrajectory:{n}": b64encode(
            message((1, str(n)), (2, steps))
        ).decode()
        for n in range(count)
    }
    path = machine.home / CONFIG / "Windsurf/User/globalStorage/state.vscdb"
    store(path, {"codeium.windsurf": members})


def copilot_subagents(machine, count):
    log = copilot.Log(machine).prompt("Hello.")
    for _ in range(count - 1):
        call = log.request("task", {"prompt": "Hello."})
        log.envelope = {"agentId": call}
        log.event("subagent.started", toolCallId=call).reply("Done.").envelope = {}


def calls_to_read_all(agent, count):
    """How many functions are called, which unlike time is the same on every run."""
    for path in logs_of(agent):
        os.utime(path, (count, count))  # a file that was just written is never cached
    calls = []
    sys.setprofile(lambda *_: calls.append(None))
    try:
        reader, sessions = AGENTS[agent].reader(), sessions_of(agent)
        readings = [list(reader.read(Reading(name, paths))) for name, paths in sessions.items()]
    finally:
        sys.setprofile(None)
    assert [said(events)[0] for events in readings] == ["Hello."] * count
    return len(calls)


@pytest.mark.parametrize(
    "agent, write",
    [
        ("amazon-q", q_folders),
        ("amazon-q", q_tabs),
        ("kiro", kiro_chats),
        ("cursor", cursor_tabs),
        ("windsurf", windsurf_cache),
        ("copilot", copilot_subagents),
    ],
)
def test_work_grows_no_faster_than_the_sessions(machine, agent, write):
    def calls(count):
        for path in logs_of(agent):
            os.remove(path)
        write(machine, count)
        return calls_to_read_all(agent, count)

    calls(1)  # imports the reader
    assert calls(40) < 4.2 * calls(10)
