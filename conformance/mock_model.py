"""A mock model that makes the tool calls that it is given, and then answers "ok".

It speaks the APIs of OpenAI, Anthropic and Google. `converse` runs this file as a script inside a
sandbox's own network, around the agent's command.
"""

import json
import os
import select
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from conformance.sandbox import Command, Sandbox

ADDRESS = ("127.0.0.1", 8787)
ORIGIN = "http://127.0.0.1:8787"
URL = f"{ORIGIN}/v1"

_QUIET_SECONDS = 5
"""A terminal program that has drawn nothing for this long is waiting for the user."""


class Call(NamedTuple):
    tool: str
    arguments: Mapping[str, Any]


class Conversation(NamedTuple):
    output: str
    requests: Sequence[Any]
    """Those that offer tools. Side requests, such as the one for a title, come without."""

    @property
    def prompt(self) -> str:
        """All the text in the first request."""
        return "\n".join(strings(self.requests[0]))


def converse(
    box: "Sandbox",
    command: "Command",
    variables: Mapping[str, str],
    *,
    stdin: str = "",
    finish: bool = False,
    calls: Sequence[Call] = (),
    typed: Sequence[str] = (),
    terminal: bool = False,
) -> Conversation:
    """Run a command beside the mock. It is stopped at its first request, unless told to finish.

    The mock answers each request with the next of `calls`. With lines to be `typed`, the command
    runs on a terminal, and the last line must end it. With `terminal` alone, nothing is typed.
    """
    options = json.dumps({"finish": finish, "calls": calls, "typed": typed, "terminal": terminal})
    script = [sys.executable, "-I", __file__, options]
    return Conversation(**json.loads(box.run([*script, *command], variables, stdin)))


def strings(value: Any) -> Iterator[str]:
    """Every text in a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


Reply = tuple[str, str]
"""A content type and a body."""


def _chat_reply(request: Any, call: Call | None) -> Reply:
    message: dict[str, Any] = {"role": "assistant", "content": "ok"}
    if call:
        function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
        tool_call = {"index": 0, "id": _new_id(), "type": "function", "function": function}
        message = {"role": "assistant", "tool_calls": [tool_call]}
    key = "delta" if request.get("stream") else "message"
    choice = {"index": 0, key: message, "finish_reason": "tool_calls" if call else "stop"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    reply = json.dumps({"id": _new_id(), "model": "model", "choices": [choice], "usage": usage})
    if request.get("stream"):
        return "text/event-stream", f"data: {reply}\n\ndata: [DONE]\n\n"
    return "application/json", reply


def _responses_reply(request: Any, call: Call | None) -> Reply:
    text = {"type": "output_text", "text": "ok"}
    item = {"type": "message", "role": "assistant", "content": [text]}
    if call:
        function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
        item = {"type": "function_call", "call_id": _new_id(), **function}
    response = {"id": _new_id()}
    return _events(
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    )


def _anthropic_reply(request: Any, call: Call | None) -> Reply:
    block: dict[str, Any] = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": "done"}
    if call:
        block = {"type": "tool_use", "id": _new_id(), "name": call.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": _new_id(), "type": "message", "role": "assistant", "content": []}
    message |= {"model": request.get("model"), "usage": usage}
    reason = "tool_use" if call else "end_turn"
    return _events(
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    )


def _google_reply(request: Any, call: Call | None) -> Reply:
    part = {"functionCall": {"name": call.tool, "args": call.arguments}} if call else {"text": "ok"}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return "text/event-stream", f"data: {json.dumps({'candidates': [candidate]})}\n\n"


def _events(*events: Mapping[str, Any]) -> Reply:
    lines = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return "text/event-stream", "".join(lines)


def _new_id() -> str:
    return uuid.uuid4().hex


_REPLIES = {
    "/v1/chat/completions": _chat_reply,
    "/v1/responses": _responses_reply,
    "/v1/messages": _anthropic_reply,
    "/v1/messages/count_tokens": lambda *_: ("application/json", '{"input_tokens": 1}'),
    "/v1beta/models/model:streamGenerateContent": _google_reply,
}


def _offers_tools(request: Any) -> bool:
    """Codex gives its newer models their tools as an item of the input."""
    kinds = (item.get("type") for item in request.get("input", ()) if isinstance(item, dict))
    return bool(request.get("tools")) or "additional_tools" in kinds


def _serve(
    command: list[str], *, finish: bool, calls: list[Any], typed: list[str], terminal: bool
) -> None:
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_error(404)

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            path = self.path.partition("?")[0]
            if path not in _REPLIES:
                self.send_error(404)
                return
            request, call = json.loads(body), None
            if _offers_tools(request) and not path.endswith("count_tokens"):
                requests.append(request)
                call = Call(*calls.pop(0)) if calls else None
                if not finish:
                    agent.kill()
            content_type, reply = _REPLIES[path](request, call)
            with suppress(ConnectionError):
                self.send_response(200)
                self.send_header("Content-Type", content_type)
                self.end_headers()
                self.wfile.write(reply.encode())

        def log_message(self, *_: Any) -> None:
            """The agent's own errors are the ones worth reading."""

    server = ThreadingHTTPServer(ADDRESS, Handler)
    with tempfile.NamedTemporaryFile(buffering=0) as output:
        keyboard, screen = os.openpty()
        import termios  # Windows lacks it, and its tests import this module.

        termios.tcsetwinsize(screen, (40, 120))
        streams = {"stdin": screen, "stdout": screen} if typed or terminal else {"stdout": output}
        agent = subprocess.Popen(command, **streams)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        output.writelines(_type(keyboard, typed))
        while terminal and agent.poll() is None:  # A program waits once its screen is full.
            if select.select([keyboard], [], [], 0.1)[0]:
                output.write(os.read(keyboard, 65536))
        code = agent.wait()
        printed = Path(output.name).read_text(encoding="utf-8", errors="replace")
    if code if finish else not requests:
        sys.exit(f"the agent ended with {code} after {len(requests)} requests: {printed[-500:]}")
    json.dump({"output": printed, "requests": requests}, sys.stdout)


def _type(terminal: int, lines: Iterable[str]) -> Iterator[bytes]:
    """Enter each line once the program waits for it, and yield what the program draws."""
    for line in lines:
        select.select([terminal], [], [])
        while select.select([terminal], [], [], _QUIET_SECONDS)[0]:
            yield os.read(terminal, 65536)
        os.write(terminal, line.encode())
        time.sleep(1)  # An Enter that comes with the text is taken for part of a paste.
        os.write(terminal, b"\r")


if __name__ == "__main__":
    _serve(sys.argv[2:], **json.loads(sys.argv[1]))
