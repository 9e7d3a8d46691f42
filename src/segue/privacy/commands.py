"""Deciding from a command line whether its output may be kept.

It may not if any part prints a file, the environment, a credential or Segue's own records. What
cannot be told is not kept.
"""

import re
from functools import lru_cache

from segue.privacy import secret_files
from segue.privacy.viewers import VERSION_CONTROL, VIEWERS, prints_a_file, prints_a_revision
from segue.shell.syntax import Command, is_assignment, parse, program_of, without_lead


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_DEEPEST = 6
# These run the command that follows their options.
_WRAPPERS = _names(
    "sudo doas env time timeout nice ionice nohup command builtin exec stdbuf busybox watch wsl"
    " xargs parallel uvx npx bunx"
)
_RUNNERS = _names("uv pipx poetry pdm hatch pipenv pixi conda bundle npm pnpm yarn")
# These run a command that stands somewhere among their arguments.
_HOSTS = _names("ssh docker podman docker-compose kubectl oc adb vagrant find fd su direnv mise")
_HOST_VERBS = _names("exec run shell ssh -exec -execdir -ok -x -X --exec --exec-batch -c")
_SHELLS = _names("sh bash zsh dash ksh fish pwsh powershell cmd eval")
_INTERPRETERS = _names("python py node deno bun ruby perl php")
_ECHOES = _names("echo printf write-output write-host")
# These print nothing of what is piped into them.
_SINKS = _names("wc md5sum sha1sum sha256sum shasum cksum pbcopy xclip measure-object")
_LISTERS = _names("get-childitem get-item gci dir ls")
_ALWAYS = _names("segue printenv")
_KNOWN = {*VIEWERS, *VERSION_CONTROL} | _WRAPPERS | _SHELLS | _INTERPRETERS | _ECHOES | _ALWAYS

# For programs that print files or credentials only with certain arguments.
_REVEALING_ARGUMENTS = {
    "set": "$",
    "export": "(?:-p)?$",
    "declare": "-[px]",
    "typeset": "-[px]",
    "type": r".*[.\\]",
    "dd": r"(?!.*\bof=).*\bif=",
    "cp": r".* /dev/(?:stdout|stderr|tty)",
    "tar": r"(?:.* )?(?:-[a-z]*O|--to-stdout)|[a-z]*O",
    "unzip": r"(?:.* )?-[pc]\b",
    "gzip": r"(?:.* )?-d?c",
    "gunzip": r"(?:.* )?-c",
    "curl": r".*(?:file://|raw\.githubusercontent\.)",
    "git": r"credential\S* (?:fill|get)",
    "gh": r"auth (?:token|status .*(?:-t|--show-token))",
    "aws": r".*(?:configure (?:get|export)|get-secret-value|get-login-password|with-decryption)",
    "gcloud": r".*(?:print-\w+-token|secrets versions access)",
    "az": r".*(?:get-access-token|secret show)",
    "kubectl": r".*(?:get secrets?\b|config view)",
    "docker": r"compose (?:.* )?config",
    "docker-compose": r"(?:.* )?config",
    "vault": r"read|kv get",
    "op": r"read|item get",
    "pass": r"",
    "security": r"find-\w+-password",
    "sops": r"(?:.* )?(?:-d|--decrypt|decrypt)\b",
    "heroku": r"config|auth:token",
    "doppler": r"secrets",
    **dict.fromkeys(_LISTERS, r"(?i).*\benv:"),
}
_JUDGED = {*_KNOWN, *_RUNNERS, *_HOSTS, *_REVEALING_ARGUMENTS, "tee"}
_SECRET_VARIABLE = r"(?i)\$(?:\{|env:)?\w{0,60}?(?:secret|token|passw|_pass|key|credential)"
_CODE_READS = (
    r"open\(|read_text|read_bytes|getsource|linecache|fileinput|[rR]ead(?:Text)?File|File\.read"
    r"|IO\.read|file_get_contents|os\.environ|getenv|process\.env|dotenv|ENV\b|require\(.\./"
)
_CODE_PRINTS = r"print|console\.|stdout|puts|echo|\bsay\b"
# Without pipes, redirections or quoted spaces there is nothing to parse.
_is_one_plain_command = re.compile(r"(?:[\w ./=:,@%+*~-]++|'[\w./=:,@%+*~|^-]++')*+").fullmatch


# Agents run the same tests and checks over and over.
@lru_cache(maxsize=256)
def may_keep_output(script: str) -> bool:
    if _is_one_plain_command(script):
        words = script.replace("'", "").split()
        return bool(words) and not _prints(without_lead(words), [], False, 0)
    return bool(script.strip()) and not _reveals(script, 0)


def _reveals(script: str, depth: int) -> bool:
    if depth > _DEEPEST:
        return True
    revealing: set[Command | None] = set()
    captured = echoes_variable = False
    has_substitution = "$(" in script
    for command in parse(script):
        words = without_lead(command.words)
        program = program_of(words[0]) if words else ""
        if has_substitution:
            captured |= any(_substitution_reveals(word, depth) for word in command.words)
        is_judged = program in _JUDGED or program.startswith(("python", "segue"))
        if program in _SINKS or not (is_judged or revealing or command.reads_file):
            continue
        inputs = [script[start:end] for start, end in command.inputs]
        if program in _ECHOES:
            # An unquoted substitution is a command of its own, and leaves no word here.
            echoes_variable |= len(words) == 1 or any("$" in word for word in words)
        is_fed = bool(inputs) or _is_piped_text(command, program)
        if not (
            command.source in revealing
            or (command.reads_file and (program in _KNOWN or program in ("", "done", "tr", "tee")))
            or (program == "tee" and secret_files.written_by(command))
            or (program == "cat" and not command.writes_to and "$(cat " in "".join(inputs))
            or _prints(words, inputs, is_fed, depth)
        ):
            continue
        if command.writes_to and not command.writes_to.startswith(("/dev/std", "/dev/tty")):
            continue
        if command.piped:
            revealing.add(command)
        elif command.substituted:
            captured = True
        else:
            return True
    return captured and (echoes_variable or _echoes_substitution(script))


def _is_piped_text(command: Command, program: str) -> bool:
    """PowerShell also pipes files, which its own viewers then open."""
    if command.source and program in ("select-string", "sls"):
        return _LISTERS.isdisjoint(map(program_of, command.source.words[:1]))
    return bool(command.source) and program not in ("get-content", "gc")


def _substitution_reveals(word: str, depth: int) -> bool:
    """For a substitution within double quotes, which is part of a word."""
    start = word.find("$(")
    return start >= 0 and _reveals(word[start + 1 :].replace("$(", "("), depth + 1)


def _echoes_substitution(script: str) -> bool:
    return re.search(r"\b(?:echo|printf)\b[^;&|\n]{0,200}(?:\$\(|`)", script) is not None


def _prints(words: list[str], inputs: list[str], has_input: bool, depth: int) -> bool:
    """Whether one simple command prints something that must not be kept."""
    if not words:
        return False
    program, arguments = program_of(words[0]), words[1:]
    if program.startswith("python"):
        program = "python"
    if depth > _DEEPEST or program in _ALWAYS or program.startswith(("segue@", "segue==")):
        return True
    if program in VIEWERS:
        return prints_a_file(program, arguments, has_input)
    revealing = _REVEALING_ARGUMENTS.get(program)
    if revealing is not None and re.match(revealing, " ".join(arguments)[:1000]):
        return True
    if program in VERSION_CONTROL:
        return prints_a_revision(arguments)
    if program in _ECHOES:
        return any("$" in word and re.search(_SECRET_VARIABLE, word) for word in arguments)
    if program in _SHELLS:
        script = " ".join(_after_options(arguments))
        return any(_reveals(text, depth + 1) for text in [script, *inputs])
    if program in _INTERPRETERS:
        return _code_prints(program, arguments, inputs, has_input)
    if program in _HOSTS:
        return _hosted_prints(program, arguments, inputs, depth + 1)
    if program in _RUNNERS and {"run", "exec", "dlx"}.intersection(arguments[:2]):
        arguments = arguments[2 if arguments[0] == "tool" else 1 :]
    elif program not in _WRAPPERS or (program == "command" and "-v" in arguments[:1]):
        return False
    if not (wrapped := _wrapped(arguments)):
        return program == "env"
    return _prints(wrapped, inputs, has_input and program not in ("xargs", "parallel"), depth + 1)


def _after_options(arguments: list[str]) -> list[str]:
    for index, word in enumerate(arguments):
        if re.fullmatch(r"(?i)-[eilux]*c[eilux]*|-command|/c", word):
            return arguments[index + 1 :]
    return [word for word in arguments if not word.startswith("-")]


def _wrapped(arguments: list[str]) -> list[str]:
    """The command after a wrapper's options, their values, durations and variables."""
    previous = ""
    for index, word in enumerate(arguments):
        may_be_value = previous.startswith("-") and previous != "--" and "=" not in previous
        if previous not in ("--from", "--with", "--project", "--directory") and (
            program_of(word).rstrip("0123456789.") in _KNOWN
            or not (may_be_value or word[:1] in "-0123456789" or is_assignment(word))
        ):
            return arguments[index:]
        previous = word
    return []


def _hosted_prints(program: str, arguments: list[str], inputs: list[str], depth: int) -> bool:
    is_running = program == "ssh"
    for index, word in enumerate(arguments):
        if is_running and " " in word and _reveals(word, depth):
            return True
        if is_running and program_of(word) in _KNOWN:
            if _prints(arguments[index : index + 50], inputs, False, depth + 1):
                return True
            inputs, is_running = [], False
        is_running = is_running or word in _HOST_VERBS
    return is_running and any(_reveals(text, depth) for text in inputs)


def _code_prints(program: str, arguments: list[str], inputs: list[str], has_input: bool) -> bool:
    if "-m" in arguments[:3] and program == "python":
        module, *rest = arguments[arguments.index("-m") + 1 :] or [""]
        is_viewer = module in ("json.tool", "base64", "pygments")
        return module == "segue" or (is_viewer and prints_a_file("cat", rest, has_input))
    flags = "".join(word for word in arguments if re.fullmatch(r"-[a-zA-Z0-9]{1,6}", word))
    if program in ("perl", "ruby") and {"n", "p"}.intersection(flags):
        operands = [word for word in arguments if not word.startswith("-")]
        return "i" not in flags and (len(operands) > 1 or not has_input)
    code = "\n".join([*arguments, *inputs])
    prints = (program != "python" and "p" in flags) or re.search(_CODE_PRINTS, code)
    return bool(prints and re.search(_CODE_READS, code))
