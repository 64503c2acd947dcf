"""How a rule checks what an installer is asked for."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from buildcheck.core.findings import Finding
from buildcheck.core.rule import Hook

if TYPE_CHECKING:
    from buildcheck.analysis.targets.installation import Installation

target_check: Hook[Callable[[Installation], Iterable[Finding]]] = Hook("target_check")
