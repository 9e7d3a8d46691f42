"""The protocol, on the official SDK."""

from typing import Any, TextIO

import anyio
import anyio.to_thread
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from segue import __version__
from segue.agents.shared.mcp_clients import NEED_STRUCTURED_CONTENT
from segue.mcp.handshake import INSTRUCTIONS, NAME, Backlog
from segue.mcp.toolbox import TOOLS
from segue.mcp.worker import Worker


class _Requests(anyio.AsyncFile[str]):
    def __init__(self, file: TextIO, backlog: Backlog) -> None:
        super().__init__(file)
        self._unseen = list(backlog.lines)

    async def readline(self) -> str:
        return self._unseen.pop(0) if self._unseen else await super().readline()


class _Replies(anyio.AsyncFile[str]):
    """Writes directly: the base class would hand each write and each flush to a thread."""

    def __init__(self, file: TextIO, backlog: Backlog) -> None:
        super().__init__(file)
        # The SDK replies to `initialize` before it reads on.
        self._skips_next = backlog.is_first_answered

    async def write(self, text: Any) -> int:
        is_repeat, self._skips_next = self._skips_next, False
        return 0 if is_repeat else self.wrapped.write(text)

    async def flush(self) -> None:
        self.wrapped.flush()


def serve(worker: Worker, requests: TextIO, replies: TextIO, backlog: Backlog) -> None:
    """Until the client closes standard input."""

    async def list_tools(_context: Any, _request: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[types.Tool(**t.listing()) for t in TOOLS.values()])

    async def call_tool(
        context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        reply = await anyio.to_thread.run_sync(worker.call, call.name, call.arguments or {})
        blocks = [types.TextContent(type="text", text=text) for text in reply.texts]
        result = types.CallToolResult(content=[*blocks], is_error=reply.failed)
        client = context.session.client_params
        if client and client.client_info.name in NEED_STRUCTURED_CONTENT:
            result.structured_content = {}
        return result

    server: Server[Any] = Server(
        NAME,
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )

    async def run() -> None:
        files = _Requests(requests, backlog), _Replies(replies, backlog)
        async with stdio_server(*files) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)
