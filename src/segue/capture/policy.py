"""Keeping out what the user has excluded or erased, before any of it is written."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from segue.capture.checkouts import Checkouts
from segue.config import Config, Repo, scopes
from segue.digest.fold import Digest
from segue.git.identity import Identity
from segue.model import events as e
from segue.store import ledger
from segue.store.ledger import ERASED, Cut

_BRANCH, _REPOSITORY = "branch ", "repository "


class Policy:
    """The user's exclusions and erasures, as they stand when a capture starts."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._globs: list[str] = config.get("sessions.exclude_branches")
        self.has_repositories_off = config.is_off_anywhere("capture.enabled")
        self.excludes = bool(self._globs) or self.has_repositories_off
        self.cuts = ledger.cuts()
        self.heirs = ledger.heirs()

    def against_branch(self, branch: str | None) -> str | None:
        """The reason, if there is one, to keep out turns on this branch."""
        matches = branch and any(fnmatchcase(branch, glob) for glob in self._globs)
        return f"{_BRANCH}{branch}" if matches else None

    def against_branches(self, branches: Iterable[str | None]) -> str | None:
        return next(filter(None, map(self.against_branch, branches)), None)

    def against_repository(self, repo: Repo | None) -> str | None:
        if self.config.get("capture.enabled", repo):
            return None
        return _REPOSITORY + "\n".join(scopes(repo) if repo else ())

    def lift_lapsed(self) -> None:
        """Forget the cuts whose setting is gone, so that what they kept out is captured."""
        for reason in {cut.reason for cut in self.cuts.values()}:
            if not self._holds(reason):
                ledger.lift(reason)
        self.cuts = ledger.cuts()

    def is_erased(self, session: str) -> bool:
        return session in self.cuts and self.cuts[session].reason == ERASED

    def _holds(self, reason: str) -> bool:
        if reason.startswith(_REPOSITORY):
            names = reason.removeprefix(_REPOSITORY).split("\n")
            return bool(self.against_repository(Identity("", "", names[-1], names[0], None)))
        return reason == ERASED or bool(self.against_branch(reason.removeprefix(_BRANCH)))


class Screen:
    """Applies the policy to one session's new events. It holds each turn back until it is over."""

    def __init__(
        self, policy: Policy, stored: Digest, checkouts: Checkouts, is_past_cut: bool
    ) -> None:
        self._policy, self._checkouts, self._id = policy, checkouts, stored.id
        self._begun, self._lineage = stored.begun, stored.lineage
        self._repository = stored.repository
        self._turn: list[e.Event] = []
        # Earlier turns without times. A later one may show that they were on an excluded branch.
        self._undated: list[e.Event] = []
        self._turn_is_partly_stored = stored.started_at is not None
        # Why the next turn would be excluded. The one under way is, too, if it goes on.
        self._reason = policy.against_branches(stored.branches)
        if stored.author:
            self._reason = self._reason or policy.against_repository(stored.repository)
        self._was_excluded = self._reason is not None
        self.cut = policy.cuts.get(self._id) if is_past_cut else None
        #: Whether the turn that was cut has its beginning in the archive already.
        self.cuts_into_stored_turn = False

    def admit(self, events: list[e.Event]) -> list[e.Event]:
        if not (self._policy.excludes or self._policy.cuts):
            return events
        admitted: list[e.Event] = []
        for event in self._without_copies(events):
            if self.cut is None:
                admitted += self._judge(event)
            if self.cut or not isinstance(event, e.Checkout) or not self._reason:
                self._turn.append(event)
        if self.cut:
            admitted += self._release_undated()
            self._bar()
        return admitted

    def close(self, closing: list[e.Event]) -> list[e.Event]:
        """All that is still held back. `closing` tells of the moment when the last turn ended."""
        branches = (event.branch for event in closing if isinstance(event, e.Checkout))
        reason = self._policy.against_branches(branches)
        if reason and self.cut is None:
            self._cut_turn(self._reason or reason, closing)
        admitted = self.admit(closing) + self._release_undated()
        if self.cut is None and self._reason and self._turn:
            # The log names an excluded branch that no turn has used yet. It will not say so again.
            last, self._turn = self._turn, []
            self.cut = Cut(max(event.at or "" for event in last) + "+", self._reason)
            self._bar()
            return admitted + last
        return admitted + self._turn

    def _release_undated(self) -> list[e.Event]:
        released, self._undated = self._undated, []
        return released

    def _cut_turn(self, reason: str, upcoming: list[e.Event]) -> None:
        if reason.startswith(_BRANCH):
            self._turn = self._release_undated() + self._turn
        self.cut = Cut(next((x.at for x in [*self._turn, *upcoming] if x.at), ""), reason)
        self.cuts_into_stored_turn = self._turn_is_partly_stored and not self._was_excluded

    def _judge(self, event: e.Event) -> list[e.Event]:
        """The events that `event` lets through, by ending their turn."""
        policy, finished = self._policy, []
        if isinstance(event, e.Prompt) and not event.revised:
            is_undated = any(type(x) is e.Prompt and not x.at for x in self._turn)
            self._undated += self._turn
            finished = [] if is_undated else self._release_undated()
            self._turn, self._turn_is_partly_stored = [], False
        goes_on = isinstance(event, e.Conversational) and not event.inherited
        if isinstance(event, e.Checkout) and not event.inherited:
            self._reason = self._reason or policy.against_branch(event.branch)
            goes_on = event.evidence == "command"
        elif isinstance(event, e.Repository):
            self._repository = event
        elif goes_on:
            self._reason = self._reason or self._against(event)
        if goes_on and self._reason:
            self._cut_turn(self._reason, [event])
        return finished

    def _against(self, event: e.Event) -> str | None:
        policy = self._policy
        cut = policy.cuts.get(self._id)
        if cut and (event.at >= cut.since if event.at else cut.reason.startswith(_BRANCH)):
            return cut.reason
        if self._lineage and self._lineage.relation == "subagent":
            cut = policy.cuts.get(self._lineage.parent)
            if cut and (event.at or cut.since) >= cut.since:
                return cut.reason
        if not policy.has_repositories_off:
            return None
        edited = self._checkouts.of_file(event.path) if isinstance(event, e.Edit) else None
        return (
            policy.against_repository(edited)
            if edited
            else policy.against_repository(self._repository)
        )

    def _without_copies(self, events: list[e.Event]) -> list[e.Event]:
        for event in events:
            if isinstance(event, e.Start):
                self._begun = self._begun or event.at or ""
            elif isinstance(event, e.Lineage):
                self._lineage = event
        if self.cut or not self._policy.cuts:
            return events
        return without_barred(events, self._id, self._begun, self._lineage, self._policy)

    def _bar(self) -> None:
        assert self.cut
        ledger.bar(self._id, self.cut, self._begun, self._turn)
        self._turn = []


def without_barred(
    events: list[e.Event], session: str, begun: str, lineage: e.Lineage | None, policy: Policy
) -> list[e.Event]:
    """Drop what a fork or a hand-off has copied from an erased or excluded session."""
    barred = ledger.barred(events, session, begun)
    # A hand-off retells its ancestors' turns under new keys, so all that it inherited has to go.
    is_heir = lineage and (policy.is_erased(lineage.parent) or lineage.parent in policy.heirs)
    # It is named after them, too.
    is_retitled = lineage and (lineage.relation == "resume" or lineage.parent in policy.heirs)
    return [
        event
        for event in events
        if event.key not in barred
        and not (is_heir and (event.inherited or (is_retitled and isinstance(event, e.Title))))
    ]
