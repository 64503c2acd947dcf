"""In the texts of a known case, {0} and {1} are what the signature captured, and {package} is being built."""

from __future__ import annotations

from typing import Literal, NamedTuple


class Remedy(NamedTuple):
    summary: str
    # Requirements for the user's installer.
    install: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    upgrade: bool = False
    # Then build again with what is installed, since an isolated build would fetch the newest releases.
    without_isolation: bool = False
    variables: tuple[tuple[str, str], ...] = ()
    command: tuple[str, ...] = ()
    # For the project's sources.
    snippet: str = ""
    # It changes a setting of Windows, which takes an administrator.
    is_system_change: bool = False


# The fixes that other commands give too. The subject names the tool, the library or the DLL.
SharedFix = Literal["tool", "library", "dll", "compiler", "prompt", "cuda torch", "wsl"]


class KnownCase(NamedTuple):
    rule: str
    subject: str
    message: str
    # Log patterns: see `log_pattern`.
    signatures: tuple[str, ...]
    fixes: tuple[Remedy | SharedFix, ...]
    # Where the cause and the fix are told. "model-recalled" and "not checked" mark what was not read there.
    source: str
    # Patterns that the lines round it must, and must not, match.
    near: str = ""
    unless: str = ""
    # A fact that the log must show, and a pattern for its value.
    fact: tuple[str, str] | None = None
    # "refusal" for an installer's own error, "diagnostic" for words that are an error wherever they stand, and "cmake"
    # for those that are one only in the text of a CMake Error.
    role: Literal["cause", "diagnostic", "refusal", "cmake"] = "cause"
    # Several faults show like this, so any other cause in the log outranks it.
    is_last_choice: bool = False
    # It counts as a warning too. Most tools warn of a removal in the same words, long before it breaks anything.
    may_be_a_warning: bool = False


def nvcc_and_cl_option(summary: str, nvcc: str, cl: str) -> Remedy:
    """Each compiler adds its variable to every command line, so the project needs no change."""
    return Remedy(summary, variables=(("NVCC_APPEND_FLAGS", nvcc), ("_CL_", cl)))
