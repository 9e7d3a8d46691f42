from argparse import ArgumentParser, Namespace

from segue import config, sync
from segue.cli import rows, syncing, terminal
from segue.cli.progress import current_index
from segue.sync import account
from segue.text import plural, printable


def configure(parser: ArgumentParser) -> None:
    help = "only show what is pending, the last success and the last error"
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
    if status.unconfirmed:
        terminal.hint(f"Waiting for your yes in `segue sync`: {', '.join(status.unconfirmed)}")
