"""Fuzz what `log` reads: text in any encoding, gzip and zip.

Usage: python fuzz/fuzz_logs.py [libFuzzer's options, such as -max_total_time=60]
"""

from __future__ import annotations

import gzip
import io
import re
import sys
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["buildcheck"]):
    from buildcheck.analysis.logs.diagnosis import diagnose_stream
    from buildcheck.commands.log import diagnose_logs
    from buildcheck.core.errors import BuildcheckError
    from buildcheck.core.shell.render import SHELLS
    from buildcheck.machine.memory import MemoryMachine

FIXTURES = Path(__file__).parents[1] / "tests" / "analysis" / "logs" / "fixtures"


def seeds() -> list[bytes]:
    texts = re.split(rb"(?m)^== .+\n", (FIXTURES / "wordings.txt").read_bytes())[1:]
    with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as writer:
        writer.writestr("job/1_build.txt", texts[0])
    recorded = [path.read_bytes() for path in (FIXTURES / "recorded").iterdir()]
    return [*texts, *recorded, archive.getvalue(), gzip.compress(texts[0]), texts[0].decode().encode("utf-16")]


def read(data: bytes) -> None:
    findings = diagnose_stream("build.log", io.BytesIO(data), failed=True)
    assert findings[0].severity == "error"
    for finding in findings:
        assert finding.fixes
        for fix in finding.fixes:
            for shell in SHELLS:
                fix.commands(shell)
    if not data.isascii() or data.startswith(b"PK"):
        with suppress(BuildcheckError):
            diagnose_logs(MemoryMachine({"C:\\build.log": data}), ["C:\\build.log"])


def main() -> None:
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(seeds()):
            Path(corpus, str(number)).write_bytes(seed)
        atheris.Setup([sys.argv[0], corpus, "-timeout=5", *sys.argv[1:]], read)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
