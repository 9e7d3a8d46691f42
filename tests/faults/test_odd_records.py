"""What the fuzzers found: an odd value costs its own record at most."""

import json
from base64 import b64encode

import pytest

from tests.support.folders import CONFIG
from tests.support.logs import scripted
from tests.support.logs.cursor import store
from tests.support.logs.kiro import DatabaseLog
from tests.support.protobuf import message
from tests.support.reading import read_all, said
from tests.support.stores import everything

# What a JavaScript program stores when it cuts a string in the middle of an emoji.
HALF_AN_EMOJI = "CAST(x'6869eda0bd' AS TEXT)"
ODD_CELLS = ["NULL", "-1", "1.5", "''", "x'ff'", HALF_AN_EMOJI]


def prompts(capfd):
    events = [event for session in everything(capfd).values() for event in session["events"]]
    return [event["text"] for event in events if event["kind"] == "prompt"]


@pytest.mark.parametrize("value", ODD_CELLS)
def test_any_value_in_opencodes_columns(machine, capfd, value):
    log = scripted("opencode", machine).turn("First").turn("Second")
    for column in ("directory", "title", "metadata", "revert", "time_created", "time_updated"):
        log.sql(f"UPDATE session SET {column} = {value}")
    log.sql(f"UPDATE message SET data = {value} WHERE rowid = 2")
    log.sql(f"UPDATE message SET time_created = {value} WHERE rowid = 4")
    log.sql(f"UPDATE part SET data = {value} WHERE rowid = (SELECT max(rowid) FROM part)")
    assert prompts(capfd) == ["First", "Second"]


def test_an_exit_code_that_is_no_number_does_not_stop_every_capture(machine, capfd):
    scripted("opencode", machine).prompt("First").shell("make", exit_code=True)
    assert prompts(capfd) == ["First"]


def test_a_time_too_large_for_a_float(machine, capfd):
    log = scripted("amazon-q", machine).turn("First")
    change = "json_set(value, '$.history[0].request_metadata.stream_end_timestamp_ms', json(?))"
    log.sql(f"UPDATE conversations SET value = {change}", str(10**400))
    assert prompts(capfd) == ["First"]


@pytest.mark.parametrize(
    "spoil",
    [lambda header: header | {"ordinal": 2**64}, lambda header: header["payload"]],
    ids=["an endless ordinal", "like the oldest format's"],
)
def test_an_odd_header_of_a_rollout(machine, capfd, spoil):
    log = scripted("codex", machine).turn("First")
    header, _, rest = log.path.read_text().partition("\n")
    log.path.write_text(f"{json.dumps(spoil(json.loads(header)))}\n{rest}")
    assert prompts(capfd) == ["First"]


def test_an_odd_row_of_a_chat_that_has_two(machine, capfd):
    log = DatabaseLog(machine).turn("First")
    log.sql(f"UPDATE conversations_v2 SET key = {HALF_AN_EMOJI}")
    log.sql("INSERT INTO conversations_v2 VALUES ('/other', ?, '[]', 1, 1)", log.native_id)
    assert prompts(capfd) == ["First"]


@pytest.mark.parametrize("odd", ["\ud800", "not base64", b64encode(b"\xff").decode()])
def test_an_odd_chat_in_windsurfs_cache(machine, odd):
    chat = message((1, "one"), (2, message((2, message((19, message((2, "First"))))))))
    members = {
        "windsurf.state.cachedActiveTrajectory:w1": odd,
        "windsurf.state.cachedActiveTrajectory:w2": b64encode(chat).decode(),
    }
    database = machine.home / CONFIG / "Windsurf/User/globalStorage/state.vscdb"
    store(database, {"codeium.windsurf": members})
    assert said(read_all("windsurf")["one"]) == ["First"]
