"""A subagent is rewound with the turn that started it."""

from datetime import timedelta

import pytest

from tests.support.logs import scripted
from tests.support.stores import ids, texts


def delegate(log, task):
    """One turn in which a subagent edits a file that is named after its task."""
    log.prompt("Delegate")
    if log.agent == "claude":
        call = log.call("Agent", {"prompt": "Go"})
        child = log.subagent(task).edit(f"{task}.py", None, "x\n").reply("Over.")
        log.clock = child.clock
        log.result(call, "Over.").reply("Done.")
        return child
    call = log.request("task", {"prompt": f"{task}\nGo"})
    log.envelope = {"agentId": call}
    log.event("subagent.started", toolCallId=call).edit(f"{task}.py", "1", "2").reply("Over.")
    log.envelope = {}
    log.complete(call, "Over.").reply("Done.")
    return None


def found(machine):
    return [word for word in ("kept", "dropped", "redone") if ids(machine, "search", word)]


@pytest.mark.parametrize(
    ("agent", "captured_first"), [("claude", False), ("claude", True), ("copilot", True)]
)
def test_a_rewound_subagent_is_neither_found_nor_resumed(machine, shop, agent, captured_first):
    log = scripted(agent, machine)
    delegate(log, "kept")
    delegate(log, "dropped")
    if captured_first:
        assert found(machine) == ["kept", "dropped"]
    delegate(log.rewind(), "redone")
    assert found(machine) == ["kept", "redone"]
    assert "dropped" not in machine.segue("brief", log.id).stdout
    assert "dropped" not in machine.segue("show", log.id, "--diff").stdout
    machine.segue("doctor", "--rebuild")
    assert machine.json("show", log.id)["files"] == ["kept.py", "redone.py"]


def test_a_subagent_comes_back_with_its_turn(machine, shop):
    log = scripted("copilot", machine).turn("First")
    delegate(log, "dropped")
    machine.segue("capture")
    whole = log.path.read_bytes()
    log.rewind()
    assert found(machine) == []
    log.path.write_bytes(whole)
    assert found(machine) == ["dropped"]


def test_a_subagent_that_outlasts_the_rewind_stays(machine, shop):
    log = scripted("claude", machine).turn("First")
    child = delegate(log, "dropped")
    log.rewind().turn("Instead")
    assert texts(machine, child, "prompt", "reply") == []
    assert child.id[:6] not in machine.segue("show", log.id).stdout
    child.clock += timedelta(minutes=1)
    child.reply("Still at it.")
    assert texts(machine, child, "prompt", "reply") == ["dropped", "Over.", "Still at it."]


def test_a_subagent_stays_while_a_fork_has_its_turn(machine, shop):
    log = scripted("claude", machine).turn("First")
    delegate(log, "kept")
    fork = log.fork().turn("Forked")
    log.rewind().turn("Instead")
    assert "kept.py" in machine.segue("show", fork.id, "--diff").stdout
