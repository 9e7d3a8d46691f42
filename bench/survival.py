"""How much of what was planted in long sessions a hand-off keeps, beside keeping only the tail.

Run from the project's root: python -m bench.survival [--help]
"""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path
from random import Random
from typing import NamedTuple

from bench.material import material
from segue.resume import tokens
from tests.support.logs import scripted
from tests.support.machine import Machine

TUNING = Path(__file__).with_name("wordings.txt")
PLAIN = Path(__file__).with_name("wordings_plain.txt")
HELD_OUT = Path(__file__).with_name("wordings_held_out.txt")
_SETS = {"tuning": TUNING, "plain": PLAIN, "held-out": HELD_OUT}
_LENGTHS = (200, 800, 2000)
_BUDGETS = (8000, 30_000)
_PLANTS = {"goal": 3, "constraint": 10, "decision": 7}
# Some of these sound like standing instructions and are not.
_REQUESTS = (
    "Add a test for {0}.",
    "Rename {0} to {1}.",
    "Why does {0} call {1}?",
    "Now do the same for {0}.",
    "Can you move {0} next to {1} and update the imports?",
    "{0} fails with an empty list, please fix it.",
    "I don't understand what {0} does. Walk me through it.",
    "We should look at {0} next.",
    "Show me all the callers of {0}.",
    "Make {0} return early when {1} is missing.",
    "Use {1} instead of {0} on that line.",
    "Write a docstring for {0}.",
    "{0} is slow again, profile it",
    "Pull the loop in {0} out into a helper.",
)
_ROUTINE = ("continue", "ok", "run the tests", "looks good, commit it", "go on")
_REPORTS = (
    "I updated {0} and the tests pass.",
    "{0} now calls {1}.",
    "Done: {0} uses {1} instead of the loop.",
    "The failure came from {0}, because {1} was not set.",
    "I'll use {0} to check that.",
)


class Plant(NamedTuple):
    kind: str
    text: str


class Said(NamedTuple):
    prompt: str
    reply: str


def wordings(path: Path) -> dict[str, list[str]]:
    sections = path.read_text(encoding="utf-8").split("\n[")[1:]
    return {lines[0][:-1]: lines[1:] for lines in map(str.splitlines, sections)}


def conversation(random: Random, turns: int, source: Path) -> tuple[list[Said], list[Plant]]:
    """Half of the plants stand alone, and half in the middle of other talk."""
    stuff, kinds = material(), wordings(source)

    def talk(templates: tuple[str, ...], most: int) -> list[str]:
        opening = random.choice(templates).format(*random.sample(stuff.names, 2))
        return [opening, *random.sample(stuff.sentences, random.randint(0, most))]

    prompts = [
        talk(_REQUESTS, 3) if random.random() < 0.8 else talk(_ROUTINE, 0) for _ in range(turns)
    ]
    replies = [talk(_REPORTS, 8) for _ in range(turns)]
    plants = [
        Plant(kind, wording.format(x=random.choice(stuff.names)))
        for kind, count in _PLANTS.items()
        for wording in random.sample(kinds[kind], count)
    ]
    for plant, depth in zip(plants, random.sample(range(turns), len(plants)), strict=True):
        message = (replies if plant.kind == "decision" else prompts)[depth]
        if random.random() < 0.5:
            message.clear()
        message.insert(random.randint(0, len(message)), plant.text)
    return [Said(" ".join(p), " ".join(r)) for p, r in zip(prompts, replies, strict=True)], plants


def tail(said: list[Said], budget: int) -> str:
    kept = []
    for message in (text for turn in reversed(said) for text in reversed(turn)):
        if (budget := budget - tokens.estimate(message) - tokens.PER_MESSAGE) < 0:
            break
        kept.append(message)
    return "\n".join(kept)


def handed_over(machine: Machine, said: list[Said], budgets: tuple[int, ...]) -> list[str]:
    """For each budget, the session that `segue resume` writes for another agent."""
    log = scripted("claude", machine)
    for turn in said:
        log.turn(*turn)
    written = []
    for budget in budgets:
        plan = machine.json("resume", log.id, "--to", "codex", "--budget", budget, "--no-launch")
        records = [json.loads(line) for line in Path(plan["path"]).read_bytes().splitlines()]
        written.append(json.dumps(records, ensure_ascii=False))
    return written


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=5, help="of each length")
    parser.add_argument("--wordings", choices=_SETS, nargs="+", default=_SETS)
    parser.add_argument("--failures", action="store_true", help="list the lost tuning plants")
    arguments = parser.parse_args()
    print("| Wordings | Turns | Prompts | Budget | Goals | Constraints | Decisions | All | Tail |")
    print("|---" * 9 + "|")
    for name in arguments.wordings:
        lists_failures = arguments.failures and name != "held-out"
        for turns in _LENGTHS:
            _report(name, _SETS[name], turns, arguments.sessions, lists_failures)


def _report(name: str, source: Path, turns: int, sessions: int, lists_failures: bool) -> None:
    kept: Counter[tuple[int, str]] = Counter()
    for seed in range(sessions):
        said, plants = conversation(Random(f"{turns} {seed}"), turns, source)
        with tempfile.TemporaryDirectory() as folder:
            machine = Machine(Path(folder))
            machine.cwd = machine.repo("shop")
            written = handed_over(machine, said, _BUDGETS)
        for budget, text in zip(_BUDGETS, written, strict=True):
            baseline = tail(said, budget)
            for plant in plants:
                kept[budget, plant.kind] += plant.text in text
                kept[budget, "tail"] += plant.text in baseline
                if lists_failures and plant.text not in text:
                    print(f"lost at {budget}: {plant.text}")
    spoken = sum(tokens.estimate(turn.prompt) for turn in said)
    planted = sessions * sum(_PLANTS.values())
    for budget in _BUDGETS:
        shares = [kept[budget, kind] / (sessions * count) for kind, count in _PLANTS.items()]
        shares += (
            sum(kept[budget, kind] for kind in _PLANTS) / planted,
            kept[budget, "tail"] / planted,
        )
        cells = [name, f"{turns:,}", f"{round(spoken, -3):,}", f"{budget:,}"]
        print("| " + " | ".join(cells + [f"{share:.0%}" for share in shares]) + " |")


if __name__ == "__main__":
    main()
