"""Phrases that mark a sentence as an aim, a rule, a choice, a reason or a failure."""

from functools import cache, lru_cache
from typing import Any, Literal, TypeAlias

Kind: TypeAlias = Literal["aim", "rule", "choice", "reason", "failure"]

# Each line is a weight and a pattern, in which `^` is the start of a clause. It matches whole
# words, unless it starts with `~`: RE2 knows word boundaries only in ASCII.
_CUES: dict[Kind, str] = {
    "aim": r"""
        3 (the|our|my|new|main|real|end) (\w+ )?(goal|aim|objective|mission|priority|endgame)
          |deliverables?|milestone|deadline|exists? to|all (of )?this is|the (plan|vision|target) is
        3 (by|before) (\w+day|tomorrow|next \w+|the (end of|launch|release|freeze|demo))
        3 (i|we) (really |eventually )(want|need)|eventually.* (want|should|needs?)
          |(reason|why) (i|we)('m|'re)? (start|do|ask|need)\w*|lo que (queremos|quiero)
        3 ^(goal|aim|objective)|(whole )?(point|purpose|idea) (of|behind) (all )?(this|the work)
        3 (ultimately|in the end).* (want|should|needs?|has to|must)|end up with
          |end (state|result)|big(ger)? picture|long.term|north star
        3 what (i|we)('m|'re| am| are)? (really|actually) \w+
          |(we're|we are|i'm|i am) doing (all )?this
        3 done (when|means)|definition of done|acceptance criteri\w+|success (\w+ )?(is|means|looks)
        3 outcome|okrs?|tl;?dr|(stepping|step) back|zoom\w* out|when we('re| are) (done|finished)
          |(this|the) (project|work|effort|branch) is|(boss|manager|client) (wants|needs)
          |(we're|we are) (now )?(only )?(migrat|build|mak|mov|replac|port)ing
        3 change of plans?|new plan|(i'm|we're|i am|we are) (trying|aiming|hoping) to
        3 (das|unser|mein) ziel|(el|o|nuestro|nosso) objetivo|l'objectif|le but|l'obiettivo
        3 ~目标|目的|目標|最終的|最终|ゴール|목표|цель
    """,
    "rule": r"""
        4 ^(never|always|don'?t|do not|avoid|stop|quit|only (use|ever)|prefer|stick (to|with))
        4 from now on|going forward|from here on|in (the )?future|for the rest of|at all times
        4 under no circumstances|no matter what|whatever (you|happens)
          |at (all|any) costs?|ever again
        4 off.limits|hands off|leave .+ (alone|as is|as it is|untouched|be)|out of scope
        4 (ask|check with|tell|consult|ping) me (first|before|if|when)|without (asking|my|checking)
        4 i (already |just )?(said|told you|asked (you|for)|meant)|not what i
          |you (keep|forgot|ignored)
        4 (that|this|it)('s| is| was) (wrong|incorrect|backwards|not (right|how|what|it))
        4 ^(rule|constraint|requirement|important|reminder|correction|remember|convention|policy)s?
        3 ^(no|nope|wrong|actually|wait)[,.!:]? \w+|^no \w+|^(undo|revert|keep|preserve|treat)
        3 (i|we)('d| would)? (much |really )?(rather|prefer|insist|hate)|(i|we) (don't|do not) \w+
        3 (we|you) (can't|cannot|can not|must|mustn't|shouldn't|should not|never|always|only)
        3 we (use|support|target|deploy|ship|require|decided|agreed)
          |our (\w+ )?(convention|policy|style)
        3 make sure|be sure|be careful|(keep|bear) in mind|heads.up|fyi|note that|for the record
        3 whenever|(every|each|any) time|before (you|every|each|any)|after (every|each|any)
        3 let's (go with|use|stick|keep|not|stay)|go with|not allowed|forbidden|non.negotiable
        3 (has|have|needs?|got) to (stay|remain|keep|be|work)|must (stay|remain|keep|not|never)
        2.5 must|mustn't|never|always|mandatory|essential|critical|crucial|frozen|read.only
        3 steer clear|stay (away|out of)|no.go|next time|house rule|just so you know|misunderstood
          |not (comfortable|happy|ok)|no(where|thing|body| one) (else|but)|as long as|please stop
          |^(skip|leave|no[.!])|i want .+ (left|kept|to stay)
        2.5 (put|change|switch) (it|that|them) back|you (changed|broke|removed|deleted|added)
          |(stuck|pinned) (on|with|to)|only .+ (may|can|gets? to)|not (supposed|meant|permitted) to
        2 (has|have|needs?) to|(i|we) (want|need|like|expect|care)|required?s?|depends? on|relies
        2 don'?t|do not|can't|cannot|shouldn't|should not|may not|no (new|more|longer)
        2 instead|rather than|\w+, not \w+|backwards?.compatib\w+|public api
          |everywhere|owns|owned by
        1 should|only|stays?|remains?|any(thing|where)?|every(thing)?|all|without|unless|again
        1.5 we|our|us|btw|by the way|team|customers?|users|clients?|legal|compliance|prod(uction)?
        1 i|my|me|you|please|pls|not|no|\w+n't
        -2 \w*error:|uncaught|traceback|undefined|i('m| am)? (get|getting|can see|see|seeing|got)
        -2 i (don't|do not|can't|cannot) (know|see|understand|remember|find)|never mind|don't worry
        4 nunca|siempre|sempre|jamais|toujours|niemals|immer|auf keinen fall
          |ab jetzt|a partir de a\w+
        4 no (uses|toques|cambies|borres|modifiques)
          |ne \w+ pas|bitte (\w+ )?(nicht|keine?)|non (usare|toccare)
        4 ~不要|必须|禁止|始终|永远|不能|不得|务必|ないで|必ず|絶対|常に|지 마|반드시|항상|절대
        4 ~никогда|всегда|нельзя|не (трогай|используй|меняй)|não (use|mexa|altere)
    """,
    "choice": r"""
        3 chose|chosen|decided|opted|opting|settled on|(i|we) (picked|selected|ruled out|rejected)
        3 (go|going|went) (with|for)|(stick|sticking|stuck|staying) with
          |^(decision|verdict|conclusion)
        3 deliberately|intentionally|on purpose|by design|trade.?offs?|in favou?r of
        3 (better|best|right|(safe|simple|cleane)(r|st)) (option|choice|approach|way|fit|route)
        2 instead of|rather than|switch(ed|ing) .*to
          |(i|we)('ll| will|'m|'re| am| are)? (us|keep)(e|ing)?
        2 (i|we) (kept|used|left|recommend|prefer)|will (use|stay|keep)|makes (more )?sense|wins
          |we('ll| will)|alternatives?|considered|approach|design
        3 landed on|better off|(my|right|good) call|the plan is|let's \w+|i('m| am) (taking|leaving)
        1 i|we|my|our
        3 elegimos|decidimos|choisi|entschieden|escolhi|scelto
        3 ~elegí|decidí|décidé|选择了|决定|采用|採用|にしました|결정|선택했|решил|выбрал
    """,
    "reason": r"""
        2 because|since|so that|to avoid|otherwise|given|due to|the reason|that way|this way
          |which (keeps|means|avoids)
        1 so|as|(w|c)ould(n't)?|means|lets|\w[;:] \w+|, (to|which)|to keep|avoids?|already
        2 porque|parce que|car|weil|pois
        2 ~因为|由于|ため|ので|때문|потому
    """,
    "failure": r"""
        3 did ?n[o']t (work|help|fix|solve)|no luck|had no effect|dead end
        3 (tried|attempted) .+(but|however|fail\w*|without success)|made (it|things) worse
        3 (i|we)('ve| have|'m| am)? (revert|roll\w* back|back\w* out|abandon|gave up|undid)\w*
        3 (approach|attempt|idea|fix|workaround) (\w+ )?(fail\w*|broke)|made no difference
        3 ^(reverted|reverting|rolled back)
          |(i|we) (could ?n[o']t|was unable|were unable|wasn't able)
        2.3 (i|we)('ve| have| first| also)? (tried|attempted)
          |still (fail|crash|hang|break|broken)\w*
        2.3 (does ?n[o']t|won't|will not) (work|help|fix|solve)
        1 fail(s|ed)?|broke|deadlock\w*|crash\w*|slower|turned out|but
        3 ~no funcionó|pas fonctionné|nicht funktioniert|没有效果|行不通|うまくいきません
          |не сработал
    """,
}
_FURTHER_CUE = 0.25
_CLAUSE = (
    r"(?:^|[,;:(—.!?\n] ?| - "
    r"|\b(?:and|but|also|just|please|pls|oh|ok|btw) )[\s*_#>•-]*(?:\d+[.)] )?"
)


def scores(sentence: str, kinds: tuple[Kind, ...]) -> dict[Kind, float]:
    search, _ = _compiled(kinds)
    matched = search.Match(sentence.lower().replace("’", "'").encode(errors="replace"))
    return _totals(tuple(matched or ()), kinds)


@lru_cache(4096)
def _totals(matched: tuple[int, ...], kinds: tuple[Kind, ...]) -> dict[Kind, float]:
    """Each kind's strongest cue counts in full, and others a little, so length earns little."""
    _, meanings = _compiled(kinds)
    found = dict.fromkeys(kinds, 0.0)
    for weight, kind in sorted((meanings[number] for number in matched), reverse=True):
        found[kind] += weight * _FURTHER_CUE if found[kind] and weight > 0 else weight
    return found


@cache
def _compiled(kinds: tuple[Kind, ...]) -> tuple[Any, list[tuple[float, Kind]]]:
    """One automaton, which reads a sentence once however many cues there are."""
    import re2

    search, meanings = re2.Set.SearchSet(), []
    for kind in kinds:
        for line in _CUES[kind].replace("\n          |", "|").strip().split("\n"):
            weight, pattern = line.split(maxsplit=1)
            bounded = rf"(?:^|\b|\W)(?:{pattern.replace('^', _CLAUSE)})(?:\b|\s|$)"
            search.Add((pattern[1:] if pattern[0] == "~" else bounded).encode())
            meanings.append((float(weight), kind))
    search.Compile()
    return search, meanings
