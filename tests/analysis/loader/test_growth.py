"""Work is counted rather than timed: four times the packages must not take much over four times the calls."""

import cProfile
import io

import pytest

from tests.lab.packages import SITE, dll, inspect, metadata, module, write_zip

ADD_LIBS = "import os\nos.add_dll_directory(os.path.dirname(__file__) + '.libs')\n"


def repaired(name):
    files = {f"{name}/__init__.py": ADD_LIBS, f"{name}/_core.pyd": module({f"{name}.dll": ["f"]})}
    return files | {f"{name}.libs/{name}.dll": dll("f")}


def with_its_own_copy(name):
    return {f"{name}/__init__.py": "", f"{name}/_core.pyd": module({"z.dll": ["f"]}), f"{name}/z.dll": dll("f", name)}


def with_a_rival_copy(name):
    return {f"{name}/__init__.py": "", f"{name}/_core.pyd": module({"z.dll": [name]}), f"{name}/z.dll": dll(name)}


def with_a_copy_out_of_reach(name):
    return {f"{name}/__init__.py": "", f"{name}/_core.pyd": module({"z.dll": ["f"]}), f"{name}/lib/z.dll": dll("f")}


def with_a_stale_copy(name):
    return {f"{name}/__init__.py": "", f"{name}/_core.pyd": module({"z.dll": ["f"]}), f"{name}/z.dll": dll(name)}


def calls_of(function, *arguments):
    profile = cProfile.Profile()
    report = profile.runcall(function, *arguments)
    return sum(entry.callcount for entry in profile.getstats()), {finding.rule for finding in report.findings}


@pytest.mark.parametrize(
    ("package", "site", "rules"),
    [
        (repaired, SITE, set()),
        (with_its_own_copy, "C:\\target", set()),  # A folder of another name is known for a site only by listing it.
        (with_a_rival_copy, SITE, {"dll-conflict"}),
        (with_a_copy_out_of_reach, SITE, {"dll-not-on-search-path"}),
        (with_a_stale_copy, SITE, {"symbol-missing"}),
    ],
)
def test_the_work_grows_no_faster_than_the_site_packages(package, site, rules):
    def calls(count):
        files = {}
        for name in map("p{}".format, range(count)):
            files |= package(name) | metadata(name, "1.0", files=package(name))
        return calls_of(inspect, {f"{site}\\{name}": data for name, data in files.items()}, site)

    calls(2)  # Modules that are imported on first use would count.
    (few, _), (many, found) = calls(25), calls(100)
    assert found == rules
    assert many < 4.4 * few


def test_the_work_grows_no_faster_than_the_wheels():
    def calls(count):
        wheels = {}
        for name in map("p{}".format, range(count)):
            files = {f"{name}/__init__.py": "", f"{name}/_core.pyd": module({f"{name}.dll": ["f"]})}
            archive = write_zip(io.BytesIO(), files | metadata(name, "1.0"))
            wheels[f"C:\\wheels\\{name}-1.0-cp312-cp312-win_amd64.whl"] = archive.getvalue()
        return calls_of(inspect, wheels, "C:\\wheels")

    calls(2)
    (few, _), (many, found) = calls(25), calls(100)
    assert found == {"dll-not-found"}
    assert many < 4.4 * few
