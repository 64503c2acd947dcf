"""The import raised an ordinary Python exception.

No native load failed on the way. The finding shows the exception and where it was raised.

What to do: Fix the code or the settings that the traceback points at.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from buildcheck.analysis.imports.hooks import failed_import
from buildcheck.core.findings import Finding, Fix
from buildcheck.core.rule import Rule
from buildcheck.core.wording import shortened

if TYPE_CHECKING:
    from buildcheck.analysis.imports.failure import ImportFailure

RULE = Rule(is_generic=True)


@failed_import
def exception(failure: ImportFailure) -> Iterator[Finding]:
    if failure.error and not failure.error.is_exit:
        message = f"{failure.step.doing} raised {shortened(failure.error.headline)}"
        remedy = Fix("fix what the traceback points at; no native load is at fault")
        yield failure.finding("python-error", message, fixes=[remedy])
