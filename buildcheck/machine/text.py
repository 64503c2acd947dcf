"""Decode text whose encoding nobody states."""

from collections.abc import Sequence
from contextlib import suppress

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")


def encoding_of(data: bytes, code_pages: Sequence[str] = ()) -> str | None:
    """One of Unicode's, or of `code_pages`. None if none fits."""
    with suppress(UnicodeDecodeError):  # chardet takes longer to load than most commands take to run.
        if "\0" not in data.decode():
            return "utf-8-sig"
    import chardet

    return chardet.detect(data, include_encodings=(*_UNICODE, *code_pages), no_match_encoding=None)["encoding"]


def decode(data: bytes, code_page: str = "cp1252") -> str:
    """Text with `\\n` line ends. Never fails: what is not Unicode is read in `code_page`."""
    return data.decode(encoding_of(data) or code_page, "replace").replace("\r\n", "\n").replace("\r", "\n")
