"""Reads where nothing can be written, as in an agent's sandbox."""

import json
import os
import shlex
import shutil

import pytest

from tests.support.logs import scripted
from tests.support.machine import SEGUE
from tests.support.workspace import Workspace

pytestmark = pytest.mark.full
_UNSHARE, _MOUNT = shutil.which("unshare"), shutil.which("mount")


def test_reads_answer_and_say_that_they_may_be_behind(machine, shop, tmp_path):
    log = scripted("claude", machine).turn("Shared")
    with Workspace(tmp_path) as workspace:
        workspace.join(machine)
    log.turn("Not yet shared")
    machine.segue("list")
    log.turn("Not yet captured")

    def read(*words):
        mount = shlex.join([_MOUNT, "--bind", "-o", "ro", *[str(machine.store)] * 2])
        unshare = [_UNSHARE, "--mount", *(["--map-root-user"] if os.geteuid() else [])]
        done = machine.run(*unshare, "sh", "-c", f'{mount} && "$@"', "sh", *SEGUE, *words, "--json")
        assert done.stderr.count("Cannot write") == done.stderr.count("may be behind") == 1
        return json.loads(done.stdout)

    assert read("show", log.id)["messages"] == read("resume")[0]["messages"] == 4
    assert read("sync", "--status")["pending"] == read("doctor")["workspace"]["pending"] == 1
