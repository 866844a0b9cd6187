"""The `skillctl` program, and `python -m skillctl`."""

import gc
import os
import sys
from contextlib import suppress

_INTERRUPTED = 130


def run() -> None:
    # A command builds many objects and keeps nearly all, so frequent searches for garbage would
    # take a fifth of its time. Rare ones still bound the memory of `serve` and `ui`.
    gc.set_threshold(1_000_000)
    try:
        from skillctl.cli.main import main
        from skillctl.cli.signals import interrupt_on_termination
        from skillctl.cli.streams import replace_redirected_streams

        if sys.platform == "win32":
            replace_redirected_streams()
        received = interrupt_on_termination()
        code = main()
        if received:
            code = 128 + received[0]
    except SystemExit as done:  # How Typer ends once it has answered a shell's Tab.
        sys.stdout.flush()
        code = int(done.code or 0)
    except KeyboardInterrupt:  # While modules were loading, before `main` could report it.
        with suppress(OSError):
            os.write(2, b"error: interrupted\n")
        code = _INTERRUPTED
    # Every file is closed and stdout is flushed, so the interpreter's tidying would only take time.
    with suppress(OSError):
        sys.stderr.flush()
    os._exit(code)


if __name__ == "__main__":
    run()
