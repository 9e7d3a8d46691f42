"""Putting a value into a settings file and dropping it again changes no other byte."""

import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segue.setup import jsonc, toml

SERVER = {"command": "/opt/Zoë's python", "args": ["-m", "segue"], "env": {"A": "b"}}
GAPS = st.sampled_from(
    ["", " ", "\n", "\n\t", "\r\n  ", " // a, } \n", '/* "b" ] */', "\n\n  // c\r\n", "  \n"]
)
SCALARS = st.sampled_from([1, None, "http://x/*y*/", 'a\\",}', "é\u2028"])
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text("ab"), inner)
)
SETTINGS = st.fixed_dictionaries(
    {},
    optional={
        "first": VALUES,
        "hooks": st.fixed_dictionaries({}, optional={"Stop": st.lists(VALUES, max_size=2)}),
        "servers": st.dictionaries(st.text("ab"), VALUES, max_size=2),
        "last": VALUES,
    },
)


def typed(value, draw):
    """JSON with comments, trailing commas and any spacing."""
    if not isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    pairs = value.items() if isinstance(value, dict) else [(None, item) for item in value]
    items = [
        draw(GAPS) + ("" if key is None else f'"{key}":') + typed(item, draw) + draw(GAPS)
        for key, item in pairs
    ]
    inside = ",".join(items) + ("," if items and draw(st.booleans()) else "") + draw(GAPS)
    return f"{{{inside}}}" if isinstance(value, dict) else f"[{inside}]"


def is_subsequence(part, whole):
    rest = iter(whole)
    return all(character in rest for character in part)


@settings(max_examples=200)
@given(SETTINGS, st.data())
def test_json_comes_back_byte_for_byte_in_either_order(before, data):
    draw = data.draw
    original = draw(st.sampled_from(["", "\ufeff"])) + draw(GAPS) + typed(before, draw) + draw(GAPS)
    stop = before.get("hooks", {}).get("Stop", [])
    paths, blanks, text = [["hooks", "Stop", len(stop)], ["servers", "segue"]], {}, original
    for path in paths:
        text = jsonc.put(text, path, SERVER, blanks)

    servers = before.get("servers", {}) | {"segue": SERVER}
    assert jsonc.load(text) == before | {"hooks": {"Stop": [*stop, SERVER]}, "servers": servers}
    assert is_subsequence("".join(original.split()), text)
    for path in draw(st.permutations(paths)):
        text = jsonc.drop(text, path, blanks)
    assert text == original


@pytest.mark.parametrize("original", ["", "\n", "\ufeff", "// none yet", "// none\r\n", "  "])
def test_json_with_no_value_yet(original):
    text = jsonc.put(original, ["servers", "segue"], SERVER, blanks := {})
    assert jsonc.load(text) == {"servers": {"segue": SERVER}}
    assert jsonc.drop(text, ["servers", "segue"], blanks) == original


def test_json_takes_on_the_style_of_its_file():
    text = '{\r\n\t"a": 1 // one\r\n}\r\n'
    expected = '{\r\n\t"a": 1, // one\r\n\t"b": [\r\n\t\t2\r\n\t]\r\n}\r\n'
    assert jsonc.put(text, ["b", 0], 2, {}) == expected
    assert jsonc.put('{"a": 1}', ["b", 0], 2, {}) == '{"a": 1, "b": [2]}'


@pytest.mark.parametrize(
    "text", ['{"a": 1, // one\n"b": 2}', '{ // one\n"b": 2, "a": 1}', '{"b": 2 /* , */ , "a": 1}']
)
def test_json_that_was_rearranged_since(text):
    assert jsonc.load(jsonc.drop(text, ["b"], {})) == {"a": 1}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "original",
    [
        "",
        "\n",
        "\ufeff",
        'model = "x"',
        'model = "x"\n\n\n',
        "\ufeff# mine\n",
        "# no newline",
        '[mcp_servers.other]\ncommand = "x"\n\n[z]\nlist = [\n  1,\n]\n',
        '[mcp_servers]\nother = { command = "x" }\n',
        'mcp_servers.other.command = "x"\n',
        '[mcp_servers.segue-two]\ncommand = "x"\n',
    ],
)
def test_toml_comes_back_byte_for_byte(original, ending):
    original, path = original.replace("\n", ending), ["mcp_servers", "segue"]
    text = toml.put(toml.put(original, path, {"command": "old"}, {}), path, SERVER, {})
    assert text.startswith(original)
    assert tomllib.loads(text.lstrip("\ufeff"))["mcp_servers"]["segue"] == SERVER
    assert toml.drop(text, path, {}) == original


def test_toml_keeps_what_was_added_below_and_refuses_what_it_cannot_extend():
    path, later = ["mcp_servers", "segue"], "\n# About z\n[z]\na = 1"
    text = toml.put("a = 1\n", path, SERVER, {})
    assert toml.drop(text + later, path, {}) == "a = 1\n" + later
    with pytest.raises(ValueError, match="not written as"):
        toml.put('mcp_servers = { other = { command = "x" } }\n', path, SERVER, {})
