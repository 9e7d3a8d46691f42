"""The part of `segue hook` that an agent waits for. For speed, it imports only `os`."""

import os

_MOST_DESCRIPTORS = 4096


def hook() -> None:
    """Exits with status 0 whatever happens, and leaves the work to a process of its own."""
    try:
        if child := os.fork():
            # The agent may kill this process group, so wait until the child has left it.
            os.waitpid(child, 0)
        else:
            _detach()
            from segue.setup.hook import respond

            respond()
    finally:
        os._exit(0)


def _detach() -> None:
    os.setsid()
    # An agent waits until every process has closed the output pipes that it gave the hook.
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (1, 2):
        os.dup2(nowhere, descriptor)
        os.set_inheritable(descriptor, True)
    os.closerange(3, _MOST_DESCRIPTORS)
    if os.fork():
        os._exit(0)
