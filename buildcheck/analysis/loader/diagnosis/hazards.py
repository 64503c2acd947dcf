"""Moved."""

from typing import Any

from buildcheck.analysis.loader.inspection import Inspection
from buildcheck.rules.loading import debug_crt, delay_load_missing, driver_dll_bundled


def bundled_drivers(context: Any, files: Any) -> Any:
    return driver_dll_bundled.bundled_drivers(Inspection(context, [], loaded=files))


def present_debug_runtimes(context: Any, loads: Any) -> Any:
    return debug_crt.present_debug_runtime(Inspection(context, loads))


def delay_loads(context: Any, loads: Any, since: Any) -> Any:
    return delay_load_missing.delay_loads(Inspection(context, loads, loaded=list(since)))
