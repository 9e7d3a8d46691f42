import json
import os

import pytest

from segue.agents.reading import LogBusy, UnrecognisedLog
from segue.model.events import Edit, Notice, Reply, Result, Start, Thought, Title, Tool
from tests.support.folders import CONFIG
from tests.support.logs.vscode import Log
from tests.support.reading import follow, only, read, read_all, said, texts


@pytest.fixture
def log(machine):
    return Log(machine, cwd="/work/shop")


def session(*prompts):
    return {"requests": [{"requestId": text, "message": {"text": text}} for text in prompts]}


def test_mutations_are_replayed(log):
    follower = follow(log.prompt("Greet.").parts({"value": "Hel"}).title("Gone"))
    follower.catch_up()
    log.parts({"value": "Hello."}, i=0).mutate(3, k=["customTitle"])
    log.mutate(1, k=["requests", 9, "result"], v={}).mutate(8)
    assert said(follower.catch_up()) == ["Greet.", "Hello."]
    assert texts(Title, read(log)) == []
    problems = follower.problems
    assert (problems.unreadable_lines, problems.unknown_types) == (1, {"mutation kind 8": 1})


def test_a_chat_keeps_its_turns_from_json_to_log_to_snapshot(log, machine):
    log.path.unlink()
    log.path.with_suffix(".json").write_text(json.dumps(session("One.")))
    follower = follow(log)
    assert said(follower.catch_up()) == ["One."]
    log.mutate(0, v=session("One.", "Two."))
    assert said(follower.catch_up()) == ["One.", "Two."]
    log.path.write_text('{"kind": 0, "v": {"requ')
    assert said(follower.catch_up()) == ["One.", "Two."]
    log.path.write_text("")
    log.mutate(0, v=session("One.", "Two.", "Three."))
    repeated = log.storage / "GitHub.copilot-chat/transcripts" / log.path.name
    folderless = (
        machine.home / CONFIG / "Code - Insiders/User/globalStorage/emptyWindowChatSessions"
    )
    for path in (repeated, folderless / "bare.json"):
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(session("Bare.")))
    assert said(follower.catch_up()) == ["One.", "Two.", "Three."]
    assert only(Start, read_all("vscode")["bare"])[0].cwd is None


def test_replies_tell_the_folder_of_a_workspace_that_has_lost_its_description(log):
    (log.storage / "workspace.json").unlink()
    log.prompt("Where?").parts({"value": "Here.", "baseUri": {"path": "/work/shop/"}})
    assert only(Start, read(log))[0].cwd == "/work/shop"


def test_a_damaged_line_rewinds_nothing(log):
    follower = follow(log.turn("One.").prompt("Two."))
    follower.catch_up()
    log.path.write_text(log.path.read_text().replace('"Two."', '"Two.'))
    assert said(follower.catch_up()) == ["One.", "Done.", "Two."]


def test_prose_is_joined_around_references_and_rid_of_empty_fences(log):
    file = {"kind": "inlineReference", "inlineReference": {"path": "/work/shop/a.py"}}
    symbol = {"kind": "inlineReference", "inlineReference": {"name": "rate", "location": {}}}
    log.prompt("Fix.").parts({"kind": "thinking", "value": ["Hm", "m."]}, {"value": "See "}, file)
    log.parts({"kind": "undoStop"}, {"value": " and "}, symbol, {"value": "."})
    log.edit("a.py", "a\n", "b\n").edit("b.py", "a\n", "b\n").reply("Run:\n```\nmake\n```")
    log.prompt(
        "@agent Continue", confirmation="Continue", result={"errorDetails": {"message": "!"}}
    )
    events = read(log)
    assert said(events) == ["Fix.", "See `a.py` and `rate`.", "Run:\n```\nmake\n```"]
    assert texts(Thought | Notice, events) == ["Hmm.", "!"]
    assert only(Reply, events)[0].model == "copilot/gpt-5"
    assert len(only(Tool, events)) == 2 and "draft" not in repr(events)


def test_an_edit_gains_its_old_text_when_the_request_ends(log):
    group = {"kind": "textEditGroup", "uri": {"path": "/c:/shop/a.py"}, "edits": [[{"text": "b"}]]}
    follower = follow(log.prompt("Edit.").parts(group))
    assert [edit.diff for edit in only(Edit, follower.catch_up())] == ["@@\n+b\n"]
    attempts = [{"filePath": "C:\\shop\\a.py", "oldString": old, "newString": "b"} for old in "xa"]
    log.result(toolCallRounds=[{"toolCalls": [{"arguments": json.dumps(a)} for a in attempts]}])
    (edit,) = only(Edit, follower.catch_up())
    assert (edit.path, edit.diff) == ("c:\\shop\\a.py", "@@\n-a\n+b\n")


def test_older_and_refused_commands(log):
    log.prompt("Run.").call("run_in_terminal", details={"command": "make"}, isConfirmed={"type": 0})
    events = read(log.call("mcp_docs", invocationMessage="Searching", isComplete=False))
    assert [(c.action, c.text) for c in only(Tool, events)] == [
        ("shell", "make"),
        ("other", "Searching"),
    ]
    assert [result.failed for result in only(Result, events)] == [True]


def test_a_file_being_saved_is_busy_and_a_broken_one_is_reported(log):
    log.path.unlink()
    path = log.path.with_suffix(".json")
    path.write_text('{"requests": [')
    with pytest.raises(LogBusy):
        read(log)
    os.utime(path, (0, 0))
    with pytest.raises(UnrecognisedLog):
        read(log)
