"""A second process that checks the logs while a read starts up, and then catches up with them.

Without one, or if it fails in any way, a read catches up by itself and gives the same answer.
"""

import os
from contextlib import suppress
from io import TextIOWrapper

from segue.progress import Progress
from segue.store import index  # noqa: F401  Both processes need it, so it loads before the fork.

# Its answers. The lines before one are calls of `Progress`.
UNCHANGED, CAUGHT_UP, FAILED = "unchanged", "caught up", "failed"

_pipes: tuple[int, TextIOWrapper] | None = None
_is_looking = False


def post() -> None:
    """This forks, so call it before there is a thread or an open index. It ends when we do."""
    global _pipes
    try:
        (orders, ordering), (listening, answers) = os.pipe(), os.pipe()
        is_lookout = os.fork() == 0
    except OSError:
        return
    if is_lookout:
        try:
            os.close(ordering)
            os.close(listening)
            _keep_watch(orders, answers)
        finally:
            os._exit(0)
    os.close(orders)
    os.close(answers)
    _pipes = ordering, open(listening, encoding="utf-8")  # noqa: SIM115


def send() -> bool:
    """Begin a check, unless one is under way. False if there is no lookout."""
    global _is_looking
    _is_looking = _is_looking or _signal()
    return _is_looking


def finish(progress: Progress) -> str:
    """Have it capture what its check has found, and wait for that. It writes nothing before."""
    global _is_looking
    was_looking, _is_looking = _is_looking, False
    try:
        for line in _pipes[1] if _pipes and was_looking and _signal() else ():
            match line.rstrip().split("\t"):
                case ["waiting"]:
                    progress.waiting()
                case ["advance", task, done, total]:
                    progress.advance(task, int(done), int(total))
                case [answer]:
                    return answer
        return FAILED
    finally:
        progress.finish()


def _signal() -> bool:
    try:
        return bool(_pipes and os.write(_pipes[0], b"."))
    except BrokenPipeError:
        return False


class _Relay(Progress):
    """If the read is killed, the next report fails, which ends the capture too."""

    def __init__(self, answers: int) -> None:
        self._answers = answers

    def waiting(self) -> None:
        self.say("waiting")

    def advance(self, task: str, done: int, total: int) -> None:
        self.say(f"advance\t{task}\t{done}\t{total}")

    def say(self, line: str) -> None:
        os.write(self._answers, f"{line}\n".encode())


def _keep_watch(orders: int, answers: int) -> None:
    # Whoever reads the command's output must not have to wait for this process.
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in {0, 1, 2} - {orders, answers}:
        os.dup2(nowhere, descriptor)
    from segue import capture, config

    relay = _Relay(answers)
    while os.read(orders, 1):
        answer = FAILED
        with suppress(Exception):
            if capture.if_current(config.load()):
                answer = UNCHANGED
            else:
                capture.preload()
        if not os.read(orders, 1):
            return
        if answer != UNCHANGED:
            with suppress(Exception):
                capture.catch_up(relay)
                answer = CAUGHT_UP
        relay.say(answer)
