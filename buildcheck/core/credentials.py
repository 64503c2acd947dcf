"""Mask the credentials in URLs, which indexes and proxies take and which logs and command lines repeat."""

import re

_CREDENTIALS = re.compile(
    r"""
    ://[^\s/:\[]*:(?![/\\]|\d+[/?\#])(?P<password>[^\s/]*(?=@)|\S{1,200}?(?=@)|(?!\d+\.)[^\s/]*\.\.\.)  # Or cut short.
    | (?i:https?)://(?P<token>[^\s/:?\#]{1,2000})@(?![^\s/:]{0,99}:[^\s/]{0,999}@)
    | [?&](?i:[\w-]{0,20}(?:token|password|secret|signature|api_?key)|sig)=(?P<parameter>[^\s&'"]+)
    | /t/(?P<conda_token>[a-z]{2}-[0-9a-f-]{36}|[0-9a-f]{40,})/
    """,
    re.VERBOSE,
)


def mask_credentials(text: str) -> str:
    """As pip does it: `https://user:****@host`, and `https://****@host` for a token."""
    return _CREDENTIALS.sub(_masked, text) if "://" in text else text


def _masked(match: re.Match[str]) -> str:
    start, end = match.span(match.lastgroup or 0)
    return match.string[match.start() : start] + "****" + match.string[end : match.end()]
