import json
from argparse import ArgumentParser, Namespace

from segue.cli import options, rows, terminal
from segue.cli.progress import read_ahead
from segue.cli.terminal import styled
from segue.errors import UsageError
from segue.store import catalog, query
from segue.store.catalog import Entry
from segue.store.index import Index
from segue.store.search import Ranking
from segue.store.snippets import Highlighter, Match
from segue.text import one_line

_KIND_WIDTH = 10


def configure(parser: ArgumentParser) -> None:
    help = 'words, "a phrase", -word or prefix*; put -- before a word that starts with --'
    parser.add_argument("query", nargs="+", metavar="QUERY", help=help)
    options.add_filters(parser)
    options.add_json(parser)


def parse(parser: ArgumentParser, words: list[str]) -> Namespace:
    """A leading space keeps argparse from taking `-word` for an option."""
    end = words.index("--") if "--" in words else len(words)
    parser.usage = "%(prog)s [-h] [FILTERS] [--json] QUERY [QUERY ...]"
    return parser.parse_intermixed_args(
        [
            f" {word}"
            if at > end or (word[:1] == "-" and word[:2] != "--" and word != "-h")
            else word
            for at, word in enumerate(words)
            if at != end
        ]
    )


def run(arguments: Namespace) -> None:
    text = " ".join(word.strip() for word in arguments.query)
    if not text.strip():
        raise UsageError("Give a word to search for.")
    wanted = query.parse(text)
    arguments.all = True

    def search(index: Index) -> tuple[int, int, list[tuple[Entry, list[Match]]]]:
        """How many match, how many more do elsewhere, and the best."""
        ranking, highlighter = Ranking(index, wanted), Highlighter(wanted)
        found, elsewhere = ranking.sessions_and_rest(options.filters(index, arguments))
        hits = map(ranking.hit, found[: arguments.limit or None])
        return len(found), elsewhere, [(hit.entry, highlighter.matches(index, hit)) for hit in hits]

    index, (total, elsewhere, results) = read_ahead(search)
    if arguments.json:
        terminal.out_json("[" + ",".join(_as_json(*result) for result in results) + "]")
    elif results:
        terminal.out("\n\n".join(_as_text(index, *result) for result in results))

    if not wanted.wanted:
        terminal.hint(
            "Nothing to look for: a query needs a word of letters or digits, without a minus."
        )
    elif not total:
        rows.explain_nothing(
            index, f"No session has {one_line(text)!r}. Try fewer words, or a prefix*."
        )
    rows.explain_cut(len(results), total)
    rows.explain_elsewhere(elsewhere)


def _as_json(entry: Entry, matches: list[Match]) -> str:
    """Added to the record's JSON as it is stored."""
    added = json.dumps(
        [match._asdict() for match in matches], ensure_ascii=False, separators=(",", ":")
    )
    return f'{entry.json[:-1]},"matches":{added}}}'


def _as_text(index: Index, entry: Entry, matches: list[Match]) -> str:
    record = entry.record()
    facts = [record["agent"], record["repo"], record["branch"], rows.age(record["ended_at"])]
    short, about = catalog.short_id(index, entry.id), one_line(" · ".join(filter(None, facts)))
    summary = rows.summary(record)
    room = max(30, terminal.width() - len(short) - terminal.cells(about) - 4)
    heading = [
        styled(short, "yellow"),
        styled(terminal.fitted(summary, min(room, 200)).rstrip(), "bold"),
        styled(about, "dim"),
    ]
    return "\n".join(["  ".join(heading), *map(_match_line, matches)])


def _match_line(match: Match) -> str:
    room = terminal.width() - _KIND_WIDTH - 3
    snippet = terminal.fitted(match.snippet, min(room, 400)).rstrip()
    parts, shown = ["  ", styled(match.kind.ljust(_KIND_WIDTH), "dim"), " "], 0
    for start, end in match.highlights:
        if shown <= start < len(snippet):
            parts += [styled(snippet[shown:start]), styled(snippet[start:end], "bold", "red")]
            shown = end
    return "".join(parts) + styled(snippet[shown:])
