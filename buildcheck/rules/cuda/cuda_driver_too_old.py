"""The NVIDIA driver is older than the CUDA runtime needs.

CUDA 11 needs driver 452.39, CUDA 12 needs 527.41 and CUDA 13 needs 580. An older one fails with "CUDA driver version is
insufficient for CUDA runtime version". Compiling needs no driver, so before a build this is a warning.

What to do: Update the driver from NVIDIA, or use an older CUDA.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import cuda
from buildcheck.analysis.logs.matching import Cause, Match, log_pattern
from buildcheck.core.findings import Fix
from buildcheck.core.rule import Rule

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext

RULE = Rule(on_machine="settled", implies=("cuda",), explains_import_failure=True)


@log_pattern(
    r"CUDA driver version is insufficient for CUDA runtime version",
    r"cudaErrorInsufficientDriver(?=[:)\"]| \()",
    r"The NVIDIA driver on your system is too old",
    r"PTX was compiled with an unsupported toolchain",
    r"CUDA_ERROR_UNSUPPORTED_PTX_VERSION",
)
def driver_too_old(match: Match, log: LogContext) -> Cause:
    found = re.search(r"found version (\d\d?)0(\d)0", match.rest_of_message)
    limit = f", which goes up to CUDA {found[1]}.{found[2]}," if found else ""
    fixes = [cuda.update_driver(log["cuda"]), Fix("use a build of the package for an older CUDA")]
    message = f"the NVIDIA driver{limit} is older than the CUDA runtime needs"
    return Cause("cuda-driver-too-old", "NVIDIA driver", message, fixes, ["CUDA says this too if there is no driver."])
