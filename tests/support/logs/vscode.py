"""A Copilot chat in VS Code, as a log of mutations."""

import json
import uuid
from hashlib import md5
from pathlib import Path

from tests.support.folders import CONFIG
from tests.support.logs.base import ScriptedLog


class Log(ScriptedLog):
    agent = "vscode"
    lacks = frozenset({"branch"})

    def __init__(self, machine, **options):
        super().__init__(machine, **options)
        workspaces = self.home / CONFIG / "Code/User/workspaceStorage"
        self.storage = workspaces / md5(self.cwd.encode()).hexdigest()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        folder = {"folder": Path(self.cwd).as_uri()}
        (self.storage / "workspace.json").write_text(json.dumps(folder))
        self.requests = 0
        session = {"version": 3, "sessionId": self.native_id, "creationDate": self.milliseconds()}
        self.mutate(0, v=session | {"requests": [], "inputState": {"inputText": "a draft"}})

    @property
    def path(self):
        return self.storage / "chatSessions" / f"{self.native_id}.jsonl"

    def milliseconds(self):
        self.tick()
        return int(self.clock.timestamp() * 1000)

    def mutate(self, kind, **entry):
        with self.path.open("a") as file:
            print(json.dumps({"kind": kind, **entry}), file=file)
        return self

    def parts(self, *parts, **cut):
        return self.mutate(2, k=["requests", self.requests - 1, "response"], v=parts, **cut)

    def result(self, **metadata):
        self.metadata |= metadata
        path = ["requests", self.requests - 1, "result"]
        return self.mutate(1, k=path, v={"metadata": self.metadata})

    def call(self, tool, message="", details=None, **fields):
        part = {"kind": "toolInvocationSerialized", "toolId": tool, "isComplete": True}
        part |= {"toolCallId": str(uuid.uuid4()), "invocationMessage": {"value": message}}
        return self.parts(part | {"toolSpecificData": details} | fields)

    def prompt(self, text, **fields):
        self.requests += 1
        self.metadata = {"toolCallRounds": [], "promptTokens": 0, "outputTokens": 0}
        request = {"requestId": f"request_{uuid.uuid4()}", "timestamp": self.milliseconds()}
        request |= {"message": {"text": text}, "modelId": "copilot/gpt-5", "response": []}
        return self.mutate(2, k=["requests"], v=[request | fields])

    def reply(self, text):
        return self.parts({"value": text}).result(
            promptTokens=self.metadata["promptTokens"] + 100,
            outputTokens=self.metadata["outputTokens"] + 10,
        )

    def shell(self, command, output="", exit_code=0):
        terminal = {
            "kind": "terminal",
            "commandLine": {"original": command},
            "terminalCommandOutput": {"text": output.replace("\n", "\r\n")},
            "terminalCommandState": {"exitCode": exit_code},
        }
        return self.call("run_in_terminal", details=terminal)

    def read(self, path, content):
        return self.call("copilot_readFile", f"Reading []({Path(self.cwd, path).as_uri()})")

    def edit(self, path, old, new):
        path = f"{self.cwd}/{path}"
        if old is None:
            tool, name, arguments = "copilot_createFile", "create_file", {"content": new}
        else:
            tool, name = "copilot_replaceString", "replace_string_in_file"
            arguments = {"oldString": old, "newString": new}
        uri, fence = {"fsPath": path, "path": path, "scheme": "file"}, {"value": "\n```\n"}
        group = {"kind": "textEditGroup", "uri": uri, "edits": [[{"text": new}], []]}
        self.call(tool).parts(fence, {"kind": "codeblockUri", "uri": uri}, group, fence)
        call = {"name": name, "arguments": json.dumps({"filePath": path, **arguments})}
        return self.result(toolCallRounds=[*self.metadata["toolCallRounds"], {"toolCalls": [call]}])

    def title(self, text):
        return self.mutate(1, k=["customTitle"], v=text)

    def todos(self, items):
        todos = [
            {"id": str(n), "title": text, "status": "completed" if done else "not-started"}
            for n, (text, done) in enumerate(items.items())
        ]
        return self.call("manage_todo_list", details={"kind": "todoList", "todoList": todos})

    def rewind(self):
        self.requests -= 1
        return self.mutate(2, k=["requests"], i=self.requests)
