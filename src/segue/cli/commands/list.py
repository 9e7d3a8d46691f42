from argparse import ArgumentParser, Namespace

from segue.cli import options, rows, terminal
from segue.cli.progress import read_ahead
from segue.store import catalog
from segue.store.filters import Filters


def configure(parser: ArgumentParser) -> None:
    options.add_filters(parser)
    options.add_json(parser)


def run(arguments: Namespace) -> None:
    index, filters = read_ahead(lambda index: options.filters(index, arguments))
    entries = catalog.select(index, filters, arguments.limit)
    if arguments.json:
        rows.print_json(entries)
    elif entries:
        terminal.out("\n".join(rows.session_table(index, entries)))

    total = catalog.count(index, filters)
    is_filtered = filters.everywhere() != Filters(agents=[])
    if not total:
        place = f" in {filters.checkout.name}" if filters.checkout else ""
        is_narrowed = is_filtered or filters.repo_name
        rows.explain_nothing(index, f"No sessions{place}{' match' if is_narrowed else ''}.")
    rows.explain_cut(len(entries), total)
    if filters != filters.everywhere() and (is_filtered or not total):
        rows.explain_elsewhere(catalog.count(index, filters.everywhere()) - total)
