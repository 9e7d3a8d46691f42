import json
from base64 import b64encode

import pytest

from segue.agents import AGENTS
from segue.agents.reading import UnrecognisedLog
from segue.model.events import Edit, Prompt, Reply, Result, Start, Thought, Title, Tool
from tests.support.folders import CONFIG
from tests.support.logs.cursor import store
from tests.support.logs.windsurf import Log
from tests.support.protobuf import message
from tests.support.reading import follow, only, read, read_all, said, texts

USER = f"{CONFIG}/Windsurf - Next/User"


@pytest.fixture
def log(machine):
    return Log(machine, cwd="/work/my shop", native_id="t1")


def step(field, *fields):
    return message((1, 99), (5, message((1, message((1, 1760000000))))), (field, message(*fields)))


def cache(machine, active, *steps):
    summary = message((1, "Rates"), (9, message((1, "file:///work/my%20shop"))), (26, "swe-1"))
    summaries = message(*((1, message((1, name), (2, summary))) for name in ("t1", "title only")))
    trajectory = message((1, active), (2, message(*((2, each) for each in steps))))
    members = {
        "windsurf.state.cachedActiveTrajectory:w1": b64encode(trajectory).decode(),
        "windsurf.state.cachedTrajectorySummaries:w1": b64encode(summaries).decode(),
        "apiKey": "PRIVATE",
    }
    store(machine.home / USER / "globalStorage/state.vscdb", {"codeium.windsurf": members})


def test_the_cache_is_read_then_bettered_by_a_transcript_and_never_a_deletion(log, machine):
    call = message((2, "run_command"), (3, '{"CommandLine": "make"}'))
    cache(machine, "t1", step(19, (2, "Build.")), step(20, (3, "Hmm."), (8, "Yes."), (7, call)))
    assert set(read_all("windsurf")) == {"t1"}
    follower = follow(log)
    events = follower.catch_up()
    kinds = Prompt | Thought | Reply | Tool | Title
    assert texts(kinds, events) == ["Build.", "Hmm.", "Yes.", "make", "Rates"]
    (reply,) = only(Reply, events)
    assert (reply.at, reply.model) == ("2025-10-09T08:53:20.000Z", "swe-1")
    assert only(Start, events)[0].cwd == log.cwd and "PRIVATE" not in repr(events)

    cache(machine, "t2", step(19, (2, "Other.")), step(20, (1, "In another field.")))
    assert follower.catch_up() == events
    assert said(read_all("windsurf")["t2"]) == ["Other.", "In another field."]

    log.turn("Build.", "Yes.").shell("make", "ok").reply("Built.")
    events = follower.catch_up()
    assert said(events) == ["Build.", "Yes.", "Built."]
    assert texts(Tool | Result, events) == ["make", "ok"]


def test_what_the_person_ran_after_a_reply_is_not_the_agents(log):
    log.turn("Test.", "Testing.").shell("pytest").reply("Passed.").shell("clear").read("a.py", "")
    events = read(log.prompt("Again.").shell("pytest"))
    assert [call.caller for call in only(Tool, events)] == ["agent", "user", "user", "agent"]
    assert only(Start, events)[0].cwd == log.cwd


def test_only_accepted_edits_count(log):
    change = {"path": "/work/a.py", "original_content": "a\n", "new_content": "b\n"}
    log.prompt("Edit.").step("code_action", **change).step("code_action", "error", **change)
    events = read(log.step("code_action", acknowledgement_type="X_REJECT", **change))
    assert [(e.path, e.diff) for e in only(Edit, events)] == [
        ("/work/a.py", "@@ -1 +1 @@\n-a\n+b\n")
    ]
    assert [result.failed for result in only(Result, events)] == [False, True, True]


def test_chat_tabs_in_a_workspace(machine):
    tab = {"tabId": "t", "bubbles": [{"type": "user", "rawText": "Hi."}]}
    rows = {"aiChat.chatdata": json.dumps({"tabs": [tab]})}
    store(machine.home / USER / "workspaceStorage/w1/state.vscdb", rows)
    assert said(read_all("windsurf")["t"]) == ["Hi."]


def test_what_cannot_be_read_is_reported(log, machine):
    with pytest.raises(UnrecognisedLog):
        read(log.step("telepathy"))
    follower = follow(log.turn("Hi."))
    assert said(follower.catch_up()) == ["Hi.", "Done."]
    assert follower.problems.unknown_types == {"telepathy": 1}
    assert AGENTS["windsurf"].caveats() == []
    encrypted = machine.home / ".codeium/windsurf/cascade"
    encrypted.mkdir(parents=True)
    (encrypted / "a.pb").touch(0)
    assert "1 chat encrypted" in AGENTS["windsurf"].caveats()[0]
