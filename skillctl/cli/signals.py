"""Treating SIGTERM and SIGHUP like Ctrl-C, so that git is stopped and a change is undone."""

import signal
import sys
from types import FrameType


def interrupt_on_termination() -> list[int]:
    """Install the handlers. The list that is returned fills with the signals received."""
    received: list[int] = []

    def interrupt(number: int, frame: FrameType | None) -> None:
        received.append(number)
        # A closing terminal may send SIGHUP twice, and the second must not interrupt the clean-up.
        if len(received) == 1:
            on_ctrl_c = signal.getsignal(signal.SIGINT)  # `serve` and `ui` have their own.
            (on_ctrl_c if callable(on_ctrl_c) else signal.default_int_handler)(number, frame)

    numbers = [signal.SIGTERM]
    if sys.platform == "win32":
        numbers.append(signal.SIGBREAK)  # Ctrl-Break, or a program that ends its child.
    else:
        numbers.append(signal.SIGHUP)
    for number in numbers:
        if signal.getsignal(number) is signal.SIG_DFL:  # nohup asks to ignore SIGHUP.
            signal.signal(number, interrupt)
    return received
