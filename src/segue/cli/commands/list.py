from argparse import ArgumentParser, Namespace

from segue.cli import options, rows, terminal
from segue.cli.progress import read_ahead
from segue.store import catalog
from segue.store.catalog import Entry
from segue.store.filters import Filters
from segue.store.index import Index


def configure(parser: ArgumentParser) -> None:
    options.add_filters(parser)
    options.add_json(parser)


def run(arguments: Namespace) -> None:
    def select(index: Index) -> tuple[Filters, list[Entry], int]:
        filters = options.filters(index, arguments)
        entries = catalog.select(index, filters, arguments.limit)
        return filters, entries, catalog.count(index, filters)

    index, (filters, entries, total) = read_ahead(select)
    if arguments.json:
        rows.print_json(entries)
    elif entries:
        terminal.out("\n".join(rows.session_table(index, entries)))

    if not total:
        rows.explain_nothing(index, rows.no_match(filters))
    rows.explain_cut(len(entries), total)
    everywhere = filters.everywhere()
    has_other_filters = everywhere != Filters()
    if filters != everywhere and (has_other_filters or not total):
        elsewhere = catalog.count(index, everywhere) - total
        rows.explain_elsewhere(elsewhere, arguments, found_here=total)
