"""Every log pattern: those of the rules, and those of the modules in this folder."""

import pkgutil
from importlib import import_module

from buildcheck.analysis.logs import signs
from buildcheck.analysis.logs.matching import LOG_PATTERNS, LogPattern

_MODULES = [
    import_module(f"{signs.__name__}.{module.name}")
    for module in pkgutil.iter_modules(signs.__path__)
    if module.name != "index"
]
ALL_PATTERNS = (
    *LOG_PATTERNS.entries(),
    *(value for module in _MODULES for value in vars(module).values() if isinstance(value, LogPattern)),
)
