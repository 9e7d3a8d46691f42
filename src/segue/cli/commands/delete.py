from argparse import ArgumentParser, Namespace

from segue.cli import erasing, options
from segue.store import catalog


def configure(parser: ArgumentParser) -> None:
    options.add_id(parser)
    erasing.configure(parser)


def run(arguments: Namespace) -> None:
    index = erasing.open_index()
    erasing.run(index, [catalog.find(index, arguments.id)], arguments)
