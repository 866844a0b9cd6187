"""The MCP server on stdio, for clients from before and after the 2026 protocol."""

import time
from typing import NamedTuple

import anyio
from mcp import MCPError, types
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import (
    InMemorySubscriptionBus,
    ListenHandler,
    PromptsListChanged,
    ToolsListChanged,
)

from skillctl import __version__
from skillctl.delivery import mcp_tools
from skillctl.delivery.markup import escape_body
from skillctl.delivery.mcp_tools import encodable
from skillctl.delivery.session import Session
from skillctl.errors import SkillctlError, from_os_error

_POLL_SECONDS = 0.5
_REST_PER_SCAN = 100
"""An idle server rests this many times as long as a scan of the skills takes."""


def serve(session: Session, budget: int) -> None:
    """Answer one client until it goes away."""
    try:
        anyio.run(_SkillServer(session, budget).run)
    except* BrokenPipeError:
        pass


class _Lists(NamedTuple):
    tools: list[types.Tool]
    prompts: list[types.Prompt]


class _SkillServer:
    def __init__(self, session: Session, budget: int) -> None:
        self._session = session
        self._budget = budget
        self._lists = self._look()
        # A 2026 client subscribes to changes; an older one is told after its handshake.
        self._subscribers = InMemorySubscriptionBus()
        self._older_client: ServerSession | None = None

    async def run(self) -> None:
        server = Server(
            "skillctl",
            version=__version__,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_prompts=self._list_prompts,
            on_get_prompt=self._get_prompt,
            on_subscriptions_listen=ListenHandler(self._subscribers),
        )
        server.add_notification_handler(
            "notifications/initialized", types.NotificationParams, self._initialized
        )
        changes = NotificationOptions(prompts_changed=True, tools_changed=True)
        async with stdio_server() as (read, write), anyio.create_task_group() as tasks:
            tasks.start_soon(self._watch)
            await server.run(read, write, server.create_initialization_options(changes))
            tasks.cancel_scope.cancel()

    async def _initialized(self, context: ServerRequestContext, _: object) -> None:
        self._older_client = context.session

    async def _list_tools(self, *_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=(await self._refresh()).tools)

    async def _list_prompts(self, *_: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=(await self._refresh()).prompts)

    async def _call_tool(
        self, _: object, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            answer = mcp_tools.call_tool(self._session, call.name, call.arguments or {})
        except (SkillctlError, OSError) as error:
            return types.CallToolResult(content=[_content(_explained(error))], is_error=True)
        if answer is None:
            raise MCPError(types.INVALID_PARAMS, f"no tool is named {call.name}")
        return types.CallToolResult(content=[_content(answer)])

    async def _get_prompt(
        self, _: object, call: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        words = (call.arguments or {}).get(mcp_tools.WORDS, "")
        try:
            skill, text = self._session.prompt(call.name, words)
        except (SkillctlError, OSError) as error:
            raise MCPError(types.INVALID_PARAMS, _explained(error)) from None
        message = types.PromptMessage(role="user", content=_content(text))
        return types.GetPromptResult(description=encodable(skill.description), messages=[message])

    def _look(self) -> _Lists:
        now = self._session.look()
        return _Lists(mcp_tools.list_tools(now, self._budget), mcp_tools.list_prompts(now))

    async def _refresh(self) -> _Lists:
        """Read the lists again, and announce those that changed."""
        old, self._lists = self._lists, self._look()
        if self._lists.tools != old.tools:
            await self._subscribers.publish(ToolsListChanged())
            if self._older_client:
                await self._older_client.send_tool_list_changed()
        if self._lists.prompts != old.prompts:
            await self._subscribers.publish(PromptsListChanged())
            if self._older_client:
                await self._older_client.send_prompt_list_changed()
        return self._lists

    async def _watch(self) -> None:
        """Poll the choices often, and the skills as often as is cheap."""
        choices, scan_due = None, 0.0
        while True:
            await anyio.sleep(_POLL_SECONDS)
            earlier, choices = choices, self._session.choices()
            if choices != earlier or time.monotonic() >= scan_due:
                started = time.process_time()
                await self._refresh()
                scan_due = time.monotonic() + (time.process_time() - started) * _REST_PER_SCAN


def _content(text: str) -> types.TextContent:
    return types.TextContent(text=encodable(text))


def _explained(failure: SkillctlError | OSError) -> str:
    error = from_os_error(failure)
    # An error can quote a skill's paths and fields.
    text = f"{error.message}\nhint: {error.hint}" if error.hint else error.message
    return encodable(escape_body(text))
