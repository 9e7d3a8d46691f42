"""Kiro CLI's journal and sidecar, and its database."""

import json
import uuid

from tests.support.folders import DATA
from tests.support.logs import amazon_q
from tests.support.logs.base import ScriptedLog


class Log(ScriptedLog):
    agent = "kiro"
    lacks = frozenset({"branch", "tokens", "rewind"})

    def __init__(self, machine, **options):
        super().__init__(machine, **options)
        model = {"rts_model_state": {"model_info": {"model_id": "claude-sonnet-4"}}}
        self.sidecar = {"session_id": self.native_id, "cwd": self.cwd, "created_at": self.tick()}
        self.sidecar |= {"session_created_reason": "subagent", "session_state": model}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.touch()
        self.title(None)

    @property
    def path(self):
        return self.home / ".kiro/sessions/cli" / f"{self.native_id}.jsonl"

    def prompt(self, text):
        self.tick()
        return self.message("Prompt", "text", text, meta={"timestamp": int(self.clock.timestamp())})

    def reply(self, text):
        return self.message("AssistantMessage", "text", text)

    def shell(self, command, output="", exit_code=0):
        result = {"exit_status": f"exit status: {exit_code}", "stdout": output, "stderr": ""}
        return self.call("shell", {"command": command}, result)

    def read(self, path, content):
        return self.call("read", {"operations": [{"mode": "Line", "path": path}]}, content)

    def edit(self, path, old, new):
        if old is None:
            return self.call("write", {"command": "create", "path": path, "content": new})
        change = {"command": "strReplace", "path": path, "oldStr": old, "newStr": new}
        return self.call("write", change)

    def title(self, text):
        self.path.with_suffix(".json").write_text(json.dumps(self.sidecar | {"title": text}))
        return self

    def todos(self, items):
        tasks = [
            {"id": str(number), "task_description": text, "completed": done}
            for number, (text, done) in enumerate(items.items(), 1)
        ]
        return self.call("todo_list", {"command": "list"}, {"tasks": tasks})

    def call(self, name, arguments, result="ok", status="success"):
        call = {"toolUseId": f"tooluse_{uuid.uuid4().hex}"}
        self.message("AssistantMessage", "toolUse", call | {"name": name, "input": arguments})
        part = {"kind": "text" if isinstance(result, str) else "json", "data": result}
        outcome = call | {"content": [part], "status": status}
        return self.message("ToolResults", "toolResult", outcome)

    def message(self, kind, part_kind, data, **fields):
        content = [{"kind": part_kind, "data": data}]
        return self.line(kind, {"message_id": str(uuid.uuid4()), "content": content, **fields})

    def line(self, kind, data=None):
        with self.path.open("a", encoding="utf-8") as file:
            record = {"version": "v1", "kind": kind} | ({"data": data} if data else {})
            file.write(json.dumps(record, ensure_ascii=False) + "\n")
        return self


class DatabaseLog(amazon_q.Log):
    agent = "kiro"

    @property
    def path(self):
        return self.home / DATA / "kiro-cli/data.sqlite3"

    def save(self):
        self.sql(
            "CREATE TABLE IF NOT EXISTS conversations_v2 (key TEXT, conversation_id TEXT, value,"
            " created_at INTEGER, updated_at INTEGER, PRIMARY KEY (key, conversation_id))"
        )
        now = int(self.clock.timestamp() * 1000)
        return self.sql(
            "INSERT INTO conversations_v2 VALUES (?1, ?2, ?3, ?4, ?4)"
            " ON CONFLICT DO UPDATE SET value = ?3, updated_at = ?4",
            *(self.cwd, self.native_id, self.value(), now),
        )
