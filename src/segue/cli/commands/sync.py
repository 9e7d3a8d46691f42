from argparse import ArgumentParser, Namespace

from segue import account, config, sync
from segue.cli import rows, syncing, terminal
from segue.cli.progress import current_index
from segue.text import plural, printable

_REASONS = {
    "sync_off": "ran in or changed a repository whose sync.enabled is false",
    "excluded_branch": "ran on a branch in sessions.exclude_branches",
    "unknown_branch": "ran on an unknown branch, while sessions.exclude_branches is set",
    "uncertain_repository": "ran in a folder that may have been another checkout",
    "incomplete": "could not be read whole; run `segue doctor`",
}
_MOST_NAMED = 3


def configure(parser: ArgumentParser) -> None:
    help = "only show what is pending or kept home, the last success and the last error"
    parser.add_argument("--status", action="store_true", help=help)
    help = "first take back the uploads of repositories whose sync.enabled is false"
    parser.add_argument("--withdraw", action="store_true", help=help)
    syncing.configure(parser)


def run(arguments: Namespace) -> None:
    config.load()  # If it cannot be read, fail now and not after a warning that says the same.
    if arguments.status:
        _status(arguments.json)
        return
    account.require()
    if arguments.withdraw:
        from segue.sync import offline

        offline.withdraw(uploads := sync.withdrawable(current_index(), None))
        terminal.hint(f"Withdrawing {plural(len(uploads), 'session')}. The copies here stay.")
    syncing.run(arguments)


def _status(as_json: bool) -> None:
    from segue.sync.offline import Status

    status = sync.status(current_index()) or Status()
    if as_json:
        terminal.out_data(status._asdict())
        return
    if not status.url:
        terminal.out("Not signed in, so nothing leaves this machine.")
        return
    lines = {
        "Workspace": f"{status.url}, as {status.member}",
        "Sharing": ", ".join(status.patterns) or "nothing",
        "Pending": f"{status.pending:,}",
        "Last success": rows.local_and_age(status.last_success) if status.last_success else "never",
        "Last error": f"{rows.local(status.last_error_at)}: {status.last_error}"
        if status.last_error
        else "none",
    }
    for label, text in lines.items():
        terminal.out(terminal.styled(f"{label:<14}", "bold") + printable(text))
    for reason, words in _REASONS.items():
        if ids := [id[:8] for id, its in status.kept_home.items() if its == reason]:
            named = ", ".join(ids[:_MOST_NAMED] + ["…"] * (len(ids) > _MOST_NAMED))
            text = f"{plural(len(ids), 'session')} ({named}) {words}"
            terminal.out(terminal.styled(f"{'Kept home':<14}", "bold") + text)
    if status.unconfirmed:
        terminal.hint(f"Waiting for your yes in `segue sync`: {', '.join(status.unconfirmed)}")
