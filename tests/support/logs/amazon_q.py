"""Amazon Q's command line, which saves the whole conversation after each reply."""

import json
import uuid
from contextlib import closing

import apsw

from tests.support.folders import DATA
from tests.support.logs.base import ScriptedLog

SCHEMA = """
CREATE TABLE IF NOT EXISTS auth_kv (key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE IF NOT EXISTS conversations (key TEXT PRIMARY KEY, value TEXT);
"""


class Log(ScriptedLog):
    """A prompt or a tool's result reaches the disk only with the next reply."""

    agent = "amazon-q"
    lacks = frozenset({"branch", "title", "tokens", "rewind"})

    def __init__(self, machine, pairs=False, **options):
        super().__init__(machine, **options)
        self.pairs = pairs
        self.history, self.transcript, self.summary = [], [], None
        self.waiting = None

    @property
    def path(self):
        return self.home / DATA / "amazon-q/data.sqlite3"

    def prompt(self, text):
        self.transcript.append("> " + text.replace("\n", "> \n"))
        return self.send({"Prompt": {"prompt": text}}, self.tick())

    def reply(self, text):
        return self.answer({"Response": {"message_id": str(uuid.uuid4()), "content": text}})

    def shell(self, command, output="", exit_code=0):
        result = {"exit_status": str(exit_code), "stdout": output, "stderr": ""}
        return self.call("execute_bash", {"command": command}, {"Json": result})

    def read(self, path, content):
        return self.call("fs_read", {"operations": [{"mode": "Line", "path": path}]}, content)

    def edit(self, path, old, new):
        if old is None:
            return self.call("fs_write", {"command": "create", "path": path, "file_text": new})
        change = {"command": "str_replace", "path": path, "old_str": old, "new_str": new}
        return self.call("fs_write", change)

    def todos(self, items):
        tasks = [{"task_description": text, "completed": done} for text, done in items.items()]
        state = f"TODO LIST STATE: {json.dumps({'tasks': tasks})}\n\n ID: 1"
        return self.call("todo_list", {"command": "load", "load_id": "1"}, state)

    def call(self, name, arguments, result="", status="Success"):
        call_id = f"tooluse_{uuid.uuid4().hex}"
        use = {"id": call_id, "name": name, "orig_name": name, "args": arguments}
        self.answer({"ToolUse": {"message_id": call_id[8:], "content": "", "tool_uses": [use]}})
        content = [{"Text": result} if isinstance(result, str) else result]
        results = [{"tool_use_id": call_id, "content": content, "status": status}]
        return self.send({"ToolUseResults": {"tool_use_results": results}})

    def send(self, content, at=None):
        self.waiting = {"additional_context": "", "content": content, "images": None}
        self.waiting |= {} if self.pairs else {"timestamp": at}
        return self

    def answer(self, assistant):
        if self.waiting is None:
            self.send({"ToolUseResults": {"tool_use_results": []}})
        user, self.waiting = self.waiting, None
        self.tick()
        ended = int(self.clock.timestamp() * 1000)
        request = {"model_id": "claude-sonnet-4", "stream_end_timestamp_ms": ended}
        entry = {"user": user, "assistant": assistant, "request_metadata": request}
        self.history.append([user, assistant] if self.pairs else entry)
        return self.save()

    def value(self):
        conversation = {"conversation_id": self.native_id, "history": self.history}
        conversation |= {"transcript": self.transcript, "latest_summary": self.summary}
        return json.dumps(conversation | {"model": "usual-model"})

    def save(self):
        return self.sql(
            "INSERT OR REPLACE INTO conversations VALUES (?, ?)", self.cwd, self.value()
        )

    def sql(self, statement, *values):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with closing(apsw.Connection(str(self.path))) as database:
            database.execute("PRAGMA synchronous = OFF;" + SCHEMA)
            database.execute(statement, values)
        return self
