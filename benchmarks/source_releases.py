"""Measure the preflight on published source releases, on stand-in machines. None of their code is run.

    python -m benchmarks.source_releases FOLDER [--labels FILE] [NAME...]

The releases in source_releases.toml are fetched into FOLDER, unless they are there. Each is checked on three machines:
one with no compiler, a bare one with only Build Tools, and one that has what the labels say the release needs.
"""

import argparse
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.stand_in_machine import StandIn
from buildcheck.formats.toml import parse_toml

PREFIX = "C:\\deps"


def fetch(pin, folder):
    from unearth import PackageFinder, TargetPython

    finder = PackageFinder(no_binary=[":all:"], target_python=TargetPython((3, 12)))
    with tempfile.TemporaryDirectory() as scratch:
        shutil.move(finder.download_and_unpack(finder.find_best_match(pin).best.link, Path(scratch, "source")), folder)


def with_build_tools(source):
    machine = StandIn(source)
    machine.visual_studio("2022", "14.44.35207")
    return machine


def equipped(source, needs, installs):
    machine = with_build_tools(source)
    machine.on_path(f"{PREFIX}\\bin")
    machine.set(INCLUDE=f"{PREFIX}\\include", LIB=f"{PREFIX}\\lib", CMAKE_PREFIX_PATH=PREFIX)
    for need in needs:
        machine.touch(PREFIX, *installs.texts(need, "files"))
        machine.set(**installs.table(need, "variables").values)
    if "cuda" in needs:
        machine.cuda("12.8")
        machine.gpu("RTX 3060", "8.6", "581.29")
    if "torch" in needs:
        machine.torch(*(("2.7.1+cu128", "12.8") if "cuda" in needs else ("2.7.1+cpu", None)))
    return machine


def names(finding, need):
    return need in f"{finding.rule} {finding.subject}".lower()


def measure(pin, source, label, installs, totals):
    def note(fault, findings=()):
        totals[fault] += 1
        print(f"{pin}: {fault}", *(f"\n    {each.severity}[{each.rule}]: {each.message}" for each in findings))

    needs = label.texts("needs")
    real = needs + label.texts("also")
    totals["releases"] += 1
    totals["releases with a blocking need"] += bool(needs)
    if label.get("compiler") is False and (errors := StandIn(source).report().errors):
        note("false error with no compiler", errors)

    bare = with_build_tools(source).report()
    if false := [error for error in bare.errors if not any(names(error, need) for need in real)]:
        note("false error on the bare machine", false)
    if missed := [need for need in needs if not any(names(finding, need) for finding in bare.findings)]:
        note("blocking need not named", bare.findings)
        print(f"    missed: {', '.join(missed)}")
    elif needs:
        totals["every blocking need named"] += 1
        totals["every blocking need named, with status 1"] += bare.exit_status() == 1
    elif not bare.complete:
        note("not checked on the bare machine")

    if "windows" not in needs:
        report = equipped(source, real, installs).report()
        # No install cures a fault of the sources, which a label gives by its rule.
        if false := [error for error in report.errors if error.rule not in real]:
            note("false error on the equipped machine", false)
        elif not report.complete:
            note("not checked on the equipped machine")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--labels", type=Path, default=Path(__file__).with_suffix(".toml"))
    arguments = parser.parse_intermixed_args()
    labels = parse_toml(arguments.labels.read_text())
    arguments.folder.mkdir(parents=True, exist_ok=True)
    totals = Counter()
    for pin in labels.table("releases").values:
        if not arguments.names or pin.partition("==")[0] in arguments.names:
            source = arguments.folder / pin.replace("==", "-")
            if not source.is_dir():
                fetch(pin, source)
            measure(pin, source, labels.table("releases", pin), labels.table("installs"), totals)
    print()
    for name, count in totals.items():
        print(f"{count:3}  {name}")


if __name__ == "__main__":
    main()
