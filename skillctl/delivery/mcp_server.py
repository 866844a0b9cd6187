"""The MCP server on stdio, for clients from before and after the 2026 protocol."""

import time
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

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
from skillctl.delivery.prompts import catalog_prompt, escape_body
from skillctl.delivery.session import McpSession
from skillctl.errors import USAGE, SkillctlError, from_os_error
from skillctl.shell import Hint
from skillctl.skillfile.skill import Skill

T = TypeVar("T", str, bool)

_WORDS = "words"
_USE_SKILL = "use_skill"
_READ_FILE = "read_skill_file"
_LIST_SKILLS = "list_skills"
_READ_ONLY = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)

_DESCRIPTION_BYTES = 2048
"""Claude Code cuts a tool's description here."""
_FIRST_STATELESS_VERSION = "2026-07-28"

_POLL_SECONDS = 0.5
_REST_PER_SCAN = 100
"""An idle server rests this many times as long as a scan of the skills takes."""


def serve(session: McpSession, budget: int) -> None:
    """Answer one client until it goes away."""
    try:
        anyio.run(_SkillServer(session, budget).run)
    except* BrokenPipeError:
        pass


class _SkillServer:
    def __init__(self, session: McpSession, budget: int) -> None:
        self._session = session
        self._budget = budget
        self._read_lists()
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
        await self._refresh()
        return types.ListToolsResult(tools=self._tools)

    async def _list_prompts(self, *_: object) -> types.ListPromptsResult:
        await self._refresh()
        return types.ListPromptsResult(prompts=self._prompts)

    async def _call_tool(
        self, context: ServerRequestContext, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        # Run a tool. Under a stateless protocol, each call may come from another conversation.
        stateless = context.protocol_version >= _FIRST_STATELESS_VERSION
        try:
            answer = _run_tool(self._session, call.name, call.arguments or {}, stateless=stateless)
        except (SkillctlError, OSError) as error:
            return types.CallToolResult(content=[_content(_explained(error))], is_error=True)
        return types.CallToolResult(content=[_content(answer)])

    async def _get_prompt(
        self, _: object, call: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        words = (call.arguments or {}).get(_WORDS, "")
        try:
            skill, text = self._session.prompt(call.name, words)
        except (SkillctlError, OSError) as error:
            raise MCPError(types.INVALID_PARAMS, _explained(error)) from None
        message = types.PromptMessage(role="user", content=_content(text))
        return types.GetPromptResult(description=_encodable(skill.description), messages=[message])

    def _read_lists(self) -> None:
        self._session.refresh()
        self._tools = _declare_tools(self._session.offered, self._budget)
        self._prompts = _declare_prompts(self._session.catalog.skills)

    async def _refresh(self) -> None:
        """Read the lists again, and announce those that changed."""
        old_tools, old_prompts = self._tools, self._prompts
        self._read_lists()
        if self._tools != old_tools:
            await self._subscribers.publish(ToolsListChanged())
            if self._older_client:
                await self._older_client.send_tool_list_changed()
        if self._prompts != old_prompts:
            await self._subscribers.publish(PromptsListChanged())
            if self._older_client:
                await self._older_client.send_prompt_list_changed()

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


def _declare_tools(skills: Iterable[Skill], budget: int) -> list[types.Tool]:
    read_file = _tool(
        _READ_FILE,
        "Read a text file of a skill: one that its instructions name, one listed in "
        "<skill_resources>, or SKILL.md for the rest of instructions that were cut.",
        skill={"type": "string", "description": "The skill's name."},
        path={"type": "string", "description": "The file's path in the skill's folder."},
    )
    offered = [skill for skill in skills if _can_be_named(skill)]
    if not offered:
        return [read_file]
    lead = (
        "Load a skill's instructions. When a task matches one of the skills below, call this "
        "before you start, then follow them."
    )
    listing = f"\n\n{catalog_prompt(offered, budget=budget)}"
    others = [read_file]
    if len((lead + listing).encode()) > _DESCRIPTION_BYTES:
        lead += f" If the list is cut short, call {_LIST_SKILLS} for all of it."
        others.append(_tool(_LIST_SKILLS, f"Describe every skill that {_USE_SKILL} can load."))
    use_skill = _tool(
        _USE_SKILL,
        lead + listing,
        skill={
            "type": "string",
            "enum": [skill.name for skill in offered],
            "description": "The skill's name.",
        },
        reload={
            "type": "boolean",
            "default": False,
            "description": "Send the instructions again, although they were sent before.",
        },
    )
    return [use_skill, *others]


def _declare_prompts(skills: Iterable[Skill]) -> list[types.Prompt]:
    words = types.PromptArgument(name=_WORDS, description="What to do with it.", required=False)
    return [
        types.Prompt(name=skill.name, description=_encodable(skill.description), arguments=[words])
        for skill in filter(_can_be_named, skills)
    ]


def _run_tool(
    session: McpSession, tool: str, arguments: Mapping[str, Any], *, stateless: bool
) -> str:
    if tool == _LIST_SKILLS:
        return session.list_skills()
    if tool == _USE_SKILL:
        reload = arguments.get("reload") is not None and _argument(arguments, "reload", bool)
        return session.use_skill(_argument(arguments, "skill", str), reload=reload or stateless)
    if tool == _READ_FILE:
        skill, path = (_argument(arguments, key, str) for key in ("skill", "path"))
        return session.read_file(skill, path)
    raise MCPError(types.INVALID_PARAMS, f"no tool is named {tool}")


def _encodable(text: str) -> str:
    """A path that is not UTF-8 holds lone surrogates, on which the SDK's writer would die."""
    return text.encode(errors="backslashreplace").decode()


def _can_be_named(skill: Skill) -> bool:
    return _encodable(skill.name) == skill.name


def _tool(name: str, description: str, **properties: dict[str, Any]) -> types.Tool:
    required = [key for key, schema in properties.items() if "default" not in schema]
    schema = {"type": "object", "properties": properties, "required": required}
    return types.Tool(
        name=name, description=description, input_schema=schema, annotations=_READ_ONLY
    )


def _argument(arguments: Mapping[str, Any], key: str, kind: type[T]) -> T:
    value = arguments.get(key)
    if not isinstance(value, kind):
        wanted = "true or false" if kind is bool else "a string"
        raise SkillctlError(USAGE, f"the argument {key} must be {wanted}")
    return value


def _content(text: str) -> types.TextContent:
    return types.TextContent(text=_encodable(text))


def _explained(failure: SkillctlError | OSError) -> str:
    error = from_os_error(failure)
    # An error can quote a skill's paths and fields.
    text = Hint(error.message, "\nhint: ", error.hint) if error.hint else error.message
    return _encodable(escape_body(text))
