"""Say what a file is, when it is not the PE file that its name promises."""

_BY_MAGIC = (
    ((b"\x7fELF",), "other-system", "is a Linux binary (ELF), not a Windows one"),
    (
        (b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe"),
        "other-system",
        "is a macOS binary (Mach-O), not a Windows one",
    ),
    ((b"\0asm",), "other-system", "is WebAssembly, not a Windows binary"),
    ((b"version https://git-lfs",), "lfs", "is a Git LFS pointer, not the binary that it stands for"),
    ((b"!<arch>\n",), "static-library", "is a static or import library (.lib), not a DLL"),
    ((b"PK\3\4", b"\x1f\x8b", b"7z\xbc\xaf"), "other-file", "is an archive, not a Windows binary"),
)


def describe_foreign(start: bytes) -> tuple[str, str]:
    """The kind of fault, and words that complete "the file ...", from the file's first bytes."""
    if not start:
        return "truncated", "is empty"
    for magic, kind, description in _BY_MAGIC:
        if start.removeprefix(b"\xef\xbb\xbf").startswith(magic):
            return kind, description
    if not any(start):
        return "corrupt", "is damaged: it starts with nothing but zero bytes"
    if start.lstrip().lower().startswith((b"<!doctype html", b"<html")):
        return "other-file", "is a web page, saved in place of the download"
    if len(start) < 260 and start.lower().endswith((b".dll", b".pyd")) and b"\n" not in start:
        return "link", "is a symbolic link that was checked out or packed as a text file"
    return "other-file", "is not a Windows binary: it does not start with MZ"
