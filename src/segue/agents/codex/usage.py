"""Counting each API response's tokens once."""

from segue.agents.codex.records import Metering, Tokens, TokenTotals
from segue.agents.codex.state import State
from segue.model.events import Usage

_NO_TOKENS = Tokens()


def usage_in(metering: Metering, state: State, at: str | None) -> list[Usage]:
    if tokens := metering.usage:
        state.has_usage_records = True
    elif metering.info and metering.info.total_token_usage != state.total:
        tokens = _growth(state.total, metering.info)
        state.total = metering.info.total_token_usage
    if not tokens or tokens == _NO_TOKENS:
        return []
    uncached = tokens.input_tokens - tokens.cached_input_tokens - tokens.cache_write_input_tokens
    usage = Usage(
        key=state.next_key("usage"),
        at=at,
        model=metering.model or state.model,
        input=max(0, uncached),
        output=tokens.output_tokens,
        cache_read=tokens.cached_input_tokens,
        cache_write=tokens.cache_write_input_tokens,
    )
    return [usage]


def _growth(before: Tokens | None, now: TokenTotals) -> Tokens:
    """Totals are repeated, may start from a parent's, and in old versions start over on resume."""
    total = now.total_token_usage
    if before:
        growth = (
            total.input_tokens - before.input_tokens,
            total.cached_input_tokens - before.cached_input_tokens,
            total.cache_write_input_tokens - before.cache_write_input_tokens,
            total.output_tokens - before.output_tokens,
        )
        if min(growth) >= 0:
            return Tokens(*growth)
    return now.last_token_usage or total if total.input_tokens else total
