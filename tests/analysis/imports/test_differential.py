"""Random DLL graphs: `inspect` must agree with Windows Python on whether each one imports.

BUILDCHECK_GRAPHS sets how many; the seeds are 0, 1, 2 and so on.
"""

import os
import random
from collections import Counter

from buildcheck.commands.demo.pe_writer import write_pe
from buildcheck.commands.inspect import InspectOptions, inspect_paths
from buildcheck.machine.live import LiveMachine
from tests.lab.packages import module, write_files

FOLDERS = ["pkg", "pkg/first", "pkg/second", "pkg/never"]


def random_package(seed):
    chance = random.Random(seed)
    names = [f"lib{number}" for number in range(chance.randint(1, 6))]
    symbols = ["f", "g", "h", 3]

    def spelled(name):
        return chance.choice([str.lower, str.upper])(f"{name}.dll")

    def imports(most):
        return {
            spelled(name): chance.sample(symbols, chance.randint(1, 2))
            for name in chance.sample(names, min(most, len(names)))
        }

    def library(index):
        exports = [symbol for symbol in symbols if chance.random() > 0.06]
        # Forwarders only point onwards: Wine's loader does not survive a loop of them.
        later = names[index + 1 :]
        forwarded = [name for name in exports if isinstance(name, str) and later and chance.random() < 0.2]
        forwarders = {name: f"{chance.choice(later)}.{chance.choice(['f', 'g', '#3'])}" for name in forwarded}
        own = [symbol for symbol in exports if symbol not in forwarded]
        needs = {
            name: wanted for name, wanted in imports(chance.randint(0, 2)).items() if name[:-4].lower() != names[index]
        }
        return write_pe(
            exports=own, imports=needs, forwarders=forwarders, arch=chance.choices(["x64", "x86"], [24, 1])[0]
        )

    files = {f"{folder}/keep": "" for folder in FOLDERS} | {"pkg/_core.pyd": module(imports(2), python="python3.dll")}
    for index, name in enumerate(names):
        folders = chance.choices(FOLDERS, [6, 3, 3, 1], k=chance.choices([0, 1, 2, 3], [1, 10, 6, 3])[0])
        files |= {f"{folder}/{name}.dll": library(index) for folder in folders}
    added = [folder for folder in chance.sample(["first", "second"], 2) if chance.random() < 0.85]
    lines = [f"os.add_dll_directory(os.path.join(os.path.dirname(__file__), {folder!r}))" for folder in added]
    return files | {"pkg/__init__.py": "\n".join(["import os", *lines])}


def imports_on(windows, site):
    """Where Windows refuses a file that lacks a function, Wine loads it and says so."""
    done = windows.run(windows.python, "-BSc", "import pkg._core", cwd=site, env={"WINEDEBUG": "-all,warn+module"})
    return done.returncode == 0 and "no implementation for lib" not in done.stderr.lower()


def test_inspect_agrees_with_windows_python(windows, tmp_path):
    count = int(os.environ.get("BUILDCHECK_GRAPHS", "48"))
    sites = [write_files(tmp_path / str(seed), random_package(seed)) for seed in range(count)]
    imported = [imports_on(windows, site) for site in sites]
    reports = [inspect_paths(LiveMachine(), [str(site)], InspectOptions(python=str(windows.python))) for site in sites]
    print(Counter(report.errors[0].rule if report.errors else "loads" for report in reports))
    assert [seed for seed in range(count) if imported[seed] == bool(reports[seed].errors)] == []
    assert count / 4 < sum(imported) < count * 3 / 4
