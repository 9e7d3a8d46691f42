"""A chat in Cursor's editor, with a row for each message."""

import json
import sqlite3
import uuid
from contextlib import closing
from hashlib import sha256

from tests.support.folders import CONFIG
from tests.support.logs.base import ScriptedLog


def store(path, rows, table="ItemTable"):
    """Write rows to an editor's `state.vscdb`. Objects become JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        columns = "key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB"
        for name in {"ItemTable", table}:
            database.execute(f"CREATE TABLE IF NOT EXISTS {name} ({columns})")
        values = [(k, json.dumps(v) if isinstance(v, dict) else v) for k, v in rows.items()]
        database.executemany(f"INSERT INTO {table} VALUES (?, ?)", values)


class Log(ScriptedLog):
    agent = "cursor"

    def __init__(self, machine, **options):
        super().__init__(machine, **options)
        self.user = self.home / CONFIG / "Cursor/User"
        self.headers = []
        self.composer = {
            "_v": 17,
            "composerId": self.native_id,
            "createdAt": int(self.clock.timestamp() * 1000),
            "text": "an unsent draft",
            "modelConfig": {"modelName": "gpt-5"},
            "workspaceIdentifier": {"id": "w1", "uri": {"fsPath": self.cwd}},
            "fullConversationHeadersOnly": self.headers,
        }

    @property
    def path(self):
        return self.user / "globalStorage/state.vscdb"

    def save(self, rows=()):
        composer = {f"composerData:{self.native_id}": self.composer}
        store(self.path, dict(rows) | composer, "cursorDiskKV")
        return self

    def bubble(self, type, context=None, **fields):
        name = str(uuid.uuid4())
        self.headers.append({"bubbleId": name, "type": type})
        bubble = {"_v": 3, "type": type, "bubbleId": name, "createdAt": self.tick(), **fields}
        rows = {f"bubbleId:{self.native_id}:{name}": bubble}
        if context:
            rows[f"messageRequestContext:{self.native_id}:{name}"] = context
        return self.save(rows)

    def call(self, name, arguments, result=None, **fields):
        call = {"name": name, "status": "completed", "rawArgs": json.dumps(arguments)}
        if result is not None:
            call["result"] = json.dumps(result)
        return self.bubble(2, text="", capabilityType=15, toolFormerData=call | fields)

    def prompt(self, text):
        status = f"On branch {self.branch}\n" if self.branch else "HEAD detached at 1a2b3c4\n"
        return self.bubble(1, {"gitStatusRaw": status}, text=text)

    def reply(self, text):
        return self.bubble(2, text=text, tokenCount={"inputTokens": 100, "outputTokens": 10})

    def shell(self, command, output="", exit_code=0):
        result = {"output": output, "exitCodeV2": exit_code}
        return self.call("run_terminal_cmd", {"command": command}, result)

    def read(self, path, content):
        return self.call("read_file", {"target_file": f"{self.cwd}/{path}"}, {"contents": content})

    def edit(self, path, old, new):
        result = {}
        for side, content in ("before", old), ("after", new):
            if content is not None:
                key = f"composer.content.{sha256(content.encode()).hexdigest()}"
                result[f"{side}ContentId"] = key
                self.save({key: content})
        params = json.dumps({"relativeWorkspacePath": path})
        return self.call("edit_file_v2", {}, result, params=params)

    def title(self, text):
        self.composer["name"] = text
        return self.save()

    def todos(self, items):
        todos = [
            {"id": text, "content": text, "status": "completed" if done else "pending"}
            for text, done in items.items()
        ]
        return self.call("todo_write", {"merge": False, "todos": todos})

    def rewind(self):
        while self.headers.pop()["type"] != 1:
            pass
        return self.save()
