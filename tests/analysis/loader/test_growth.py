"""Work is counted rather than timed: five times the packages must not take much over five times the calls."""

import cProfile

import pytest

from tests.lab.packages import SITE, dll, inspect, metadata, module

ADD_LIBS = "import os\nos.add_dll_directory(os.path.dirname(__file__) + '.libs')\n"


def repaired(name):
    files = {f"{name}/__init__.py": ADD_LIBS, f"{name}/_core.pyd": module({f"{name}.dll": ["f"]})}
    return files | {f"{name}.libs/{name}.dll": dll("f")}


def with_its_own_copy(name):
    return {f"{name}/__init__.py": "", f"{name}/_core.pyd": module({"z.dll": ["f"]}), f"{name}/z.dll": dll("f", name)}


# A folder of another name is known for a site only by listing it.
@pytest.mark.parametrize("site", [SITE, "C:\\target"])
@pytest.mark.parametrize("package", [repaired, with_its_own_copy])
def test_the_work_grows_no_faster_than_the_site_packages(package, site):
    def calls(count):
        files = {}
        for name in map("p{}".format, range(count)):
            files |= package(name) | metadata(name, "1.0", files=package(name))
        files = {f"{site}\\{name}": data for name, data in files.items()}
        profile = cProfile.Profile()
        assert not profile.runcall(inspect, files, site).findings
        return sum(entry.callcount for entry in profile.getstats())

    calls(1)  # Modules that are imported on first use would count.
    assert calls(300) < 5.25 * calls(60)
