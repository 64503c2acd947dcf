"""The ways that packages make their DLLs findable, read from their source."""

import pytest

from tests.lab.packages import CORE, HELPER, SITE, dll, inspect, module, verdicts, write_files

PRELUDE = "import ctypes, glob, os, sys\nfrom pathlib import Path\nhere = os.path.dirname(__file__)\n"
ADD = "os.add_dll_directory(os.path.join(here, 'libs'))"


def judged(init, **more):
    files = {CORE: module(HELPER), "pkg/libs/helper.dll": dll("work"), "pkg/__init__.py": PRELUDE + init}
    return verdicts(inspect(files | {f"pkg/{name}.py": PRELUDE + text for name, text in more.items()}))


@pytest.mark.parametrize(
    "init",
    [
        ADD,
        "os.add_dll_directory(here + '\\\\libs')",
        "if os.path.isfile(here + '\\\\libs\\\\helper.dll'):\n    ctypes.CDLL(here + '\\\\libs\\\\helper.dll')",
        "os.add_dll_directory(f'{here}/LIBS')",
        "os.add_dll_directory('%s/libs' % here)",
        "os.add_dll_directory(str(Path(__file__).resolve().parent / 'libs'))",
        "os.add_dll_directory(Path(__file__).parents[1].joinpath('pkg', 'libs'))",
        "os.add_dll_directory(Path(__file__).with_name('libs.x').with_suffix(''))",
        "import sysconfig\nos.add_dll_directory(sysconfig.get_path('platlib') + '/pkg/libs')",
        "os.add_dll_directory(os.path.join(__path__[0], 'libs'))",
        "os.add_dll_directory(os.path.join(sys.prefix, 'Lib', 'site-packages', 'pkg', 'libs'))",
        "from os import add_dll_directory as add\nfrom os.path import join\nadd(join(here, 'libs'))",
        "import importlib.util as u\nos.add_dll_directory(u.find_spec('pkg').submodule_search_locations[0] + '/libs')",
        "if os.path.isdir(libs := os.path.join(here, 'libs')):\n    os.add_dll_directory(libs)",
        f"if sys.platform.startswith('win') and sys.version_info >= (3, 8):\n    {ADD}",
        f"if hasattr(os, 'add_dll_directory'):\n    {ADD}",
        f"try:\n    {ADD}\nexcept OSError:\n    pass",
        "def add(name, root=here):\n    os.add_dll_directory(os.path.join(root, name))\nadd('libs')",
        "for name in ('bin', 'libs'):\n    d = Path(here, name)\n    if d.is_dir():\n        os.add_dll_directory(d)",
        "handles = [os.add_dll_directory(p) for p in Path(here).iterdir() if p.is_dir()]",
        "ctypes.WinDLL(os.path.join(here, 'libs', 'helper.dll'))",
        "ctypes.cdll.LoadLibrary(os.path.join(here, 'libs', 'helper'))",
        "for f in glob.glob(os.path.join(here, 'libs', '*.dll')):\n"
        "    ctypes.WinDLL('kernel32').LoadLibraryExW(f, None, 0x1100)",
        f"with {ADD}:\n    from . import _core",
        "add = lambda name: os.add_dll_directory(os.path.join(here, name))\nadd('libs')",
        "handles = {name: os.add_dll_directory(os.path.join(here, name)) for name in ['libs']}",
        f"handles = {{'libs': {ADD}}}",
        f"handle = {ADD} if os.environ.get('BUNDLED') else None",
        f"class Setup:\n    handle = {ADD}",
        f"assert {ADD}",
        "import cffi\ncffi.FFI().dlopen(here + '/libs/helper.dll')",
        f"class Setup:\n    def __init__(self):\n        {ADD}\nSetup()",
        "{'nt': os.add_dll_directory}[os.name](here + '/libs')",
        f"while not {ADD}:\n    pass",
        "add = getattr(os, 'add_dll_directory', None)\nif add:\n    add(here + '/libs')",
        "list(map(os.add_dll_directory, [here + '/libs']))",
        "from ctypes import *\nfrom os.path import *\nWinDLL(join(dirname(__file__), 'libs', 'helper.dll'))",
        "ctypes.windll[os.path.join(here, 'libs', 'helper.dll')]",
        "ctypes.cdll.LoadLibrary('kernel32').AddDllDirectory(here + '/libs')",
        f"try:\n    from . import _core\nexcept ImportError:\n    {ADD}\n    from . import _core",
        f"import contextlib\n@contextlib.contextmanager\ndef dlls():\n    h = {ADD}\n    try:\n        yield\n"
        "    finally:\n        h.close()\nwith dlls():\n    from . import _core",
    ],
)
def test_folder_or_preload_is_understood(init, cli_report, tmp_path):
    assert judged(init) == []
    if "sys.prefix" not in init:  # Again with this host's own kind of path.
        write_files(
            tmp_path, {CORE: module(HELPER), "pkg/libs/helper.dll": dll("work"), "pkg/__init__.py": PRELUDE + init}
        )
        assert cli_report("inspect", tmp_path)["findings"] == []


@pytest.mark.parametrize(
    "init",
    [
        "os.environ['PATH'] = os.path.join(here, 'libs') + os.pathsep + os.environ['PATH']",
        "os.add_dll_directory(os.path.join(here, 'lib'))",
        "os.add_dll_directory(os.path.join(os.environ['SDK'], 'bin'))",
        f"if sys.platform == 'linux':\n    {ADD}",
        f"def never_called():\n    {ADD}",
        f"# {ADD}",
        "sys.path.append(here + '/libs')\nprint(here + '/libs')",
        f"never_called = lambda: {ADD}",
        f"handle = {ADD} if sys.platform == 'linux' else None",
        "add = os.add_dll_directory\nif add:\n    add(here + '/lib')",
        "ctypes.WinDLL('kernel32').GetTickCount()",
        f"with {ADD}:\n    pass",
        f"{ADD}.close()",
        f"from . import _core\n{ADD}",
    ],
)
def test_code_that_surely_does_not_help_is_an_error(init):
    assert judged(init) == [("error", "dll-not-on-search-path")]


@pytest.mark.parametrize(
    "init",
    [
        "import json\nos.add_dll_directory(json.load(open('settings.json'))['dlls'])",
        "os.add_dll_directory(os.path.join(os.environ['SDK'], 'libs'))",
        f"{ADD}\nthis does not parse",
        "import functools\nfunctools.partial(os.add_dll_directory, here + '/libs')()",
        "{'nt': os.add_dll_directory}[os.environ['SYSTEM']](os.environ['DLLS'])",
        "if os.environ.get('OLD'):\n    add = print\nelse:\n    add = os.add_dll_directory\nadd(here + '/libs')",
        f"import threading\nthreading.Thread(target=lambda: {ADD}).run()",
        "from os import add_dll_directory as add\nclass Setup:\n    def go(self):\n        add(here)\nSetup().go()",
        "import numpy\nnumpy.ctypeslib.load_library('helper', here + '/libs')",
        "import dll_tools\ndll_tools.register(Path(here, 'libs'))",
        "import dll_tools\ndll_tools.Search().extend(folders=[here + '/libs'])",
        "ctypes.windll.kernel32.SetDllDirectoryA(os.fsencode(here + '/libs'))",
        "def deeper():\n    deeper()\n    os.add_dll_directory(deeper())\ndeeper()",
    ],
)
def test_code_that_cannot_be_evaluated_is_uncertain(init):
    assert judged(init) == [("warning", "dll-not-on-search-path")]


def test_helper_modules_are_followed():
    assert judged("from . import _setup", _setup=ADD) == []
    assert judged("from ._paths import LIBS\nos.add_dll_directory(LIBS)", _paths="LIBS = here + '/libs'") == []
    assert judged("from .a import go\ngo()", a="from .b import go", b=f"def go():\n    {ADD}") == []


def test_wrapper_that_start_up_does_not_import_is_uncertain():
    assert judged("", wrapper=f"{ADD}\nfrom . import _core") == [("warning", "dll-not-on-search-path")]


@pytest.mark.parametrize(
    ("init", "setup", "expected"),
    [
        ("import rt._b", ADD, []),
        ("import rt", ADD, [("warning", "dll-not-on-search-path")]),
        ("import rt", "os.add_dll_directory(locate())", [("warning", "dll-not-on-search-path")]),
        ("from rt._b import go\nrun(go)", f"def go():\n    {ADD}", [("warning", "dll-not-on-search-path")]),
        ("import rt._b", "os.add_dll_directory(here + '/lib')", [("error", "dll-not-on-search-path")]),
        ("", "os.add_dll_directory(locate())", [("error", "dll-not-on-search-path")]),
    ],
)
def test_another_package_adds_its_folder_in_a_helper_module(init, setup, expected):
    files = {CORE: module(HELPER), "pkg/__init__.py": init, "rt/libs/helper.dll": dll("work")}
    files |= {"rt/__init__.py": "from . import _a", "rt/_a.py": "from . import _b", "rt/_b.py": PRELUDE + setup}
    assert verdicts(inspect(files)) == expected
    assert verdicts(inspect(files, f"{SITE}\\pkg")) == expected


def test_frozen_application_is_uncertain():
    files = {
        "_internal/base_library.zip": "",
        "_internal/pkg/_core.pyd": module(HELPER),
        "_internal/pkg.libs/helper.dll": dll("work"),
    }
    report = inspect({f"D:\\app\\{name}": data for name, data in files.items()}, "D:\\app")
    assert verdicts(report) == [("warning", "dll-not-on-search-path")]


def test_pth_file_adds_a_folder():
    files = {
        CORE: module(HELPER),
        "shared/helper.dll": dll("work"),
        "setup.pth": "# a comment\nboot\nimport bootstrap\n",
        "boot/bootstrap.py": "import os, shared\nos.add_dll_directory(shared.__path__[0])",
    }
    assert verdicts(inspect(files)) == []


def test_sibling_module_that_is_imported_first_brings_its_dll():
    files = {
        CORE: module(HELPER),
        "pkg/a/_first.pyd": module(HELPER, init="PyInit__first"),
        "pkg/a/helper.dll": dll("work"),
    }
    assert verdicts(inspect(files | {"pkg/__init__.py": "from .a import _first"})) == []
    assert verdicts(inspect(files)) == [("error", "dll-not-on-search-path")]


def test_preloaded_copy_wins_over_the_one_beside_the_module():
    files = {
        CORE: module(HELPER),
        "pkg/helper.dll": dll("work"),
        "pkg/old/helper.dll": dll("older"),
        "pkg/__init__.py": "from . import _load",
        "pkg/_load.py": PRELUDE + "ctypes.CDLL(os.path.join(here, 'old', 'helper.dll'))",
    }
    assert verdicts(inspect(files)) == [("error", "symbol-missing")]


@pytest.mark.parametrize(
    ("template", "severity"), [("{}", "error"), ("try:\n    {}\nexcept OSError:\n    pass", "warning")]
)
def test_preload_is_essential_unless_its_failure_is_caught(template, severity):
    init = PRELUDE + template.format("ctypes.CDLL(os.path.join(here, 'engine.dll'))")
    report = inspect({"pkg/__init__.py": init, "pkg/engine.dll": dll("run", imports=HELPER)})
    assert verdicts(report) == [(severity, "dll-not-found")]


def test_stale_copy_is_uncertain_when_the_good_one_may_be_preloaded():
    files = {CORE: module(HELPER), "pkg/helper.dll": dll("older"), "pkg/libs/helper.dll": dll("work")}
    report = inspect(files | {"pkg/__init__.py": PRELUDE + "ctypes.CDLL(locate('helper'))"})
    assert verdicts(report) == [("warning", "symbol-missing")]


def test_preloaded_file_that_is_absent():
    report = inspect({CORE: module(), "pkg/__init__.py": PRELUDE + "ctypes.CDLL(os.path.join(here, 'engine.dll'))"})
    assert [(finding.rule, finding.subject) for finding in report.errors] == [("dll-not-found", "engine.dll")]


@pytest.mark.parametrize(
    "init",
    [
        "os.environ.get('GPU') and ctypes.CDLL(here + '/engine.dll')",
        "ctypes.CDLL(here + '/engine.dll') if os.environ.get('GPU') else None",
        "[ctypes.CDLL(path) for path in [here + '/engine.dll'] if wanted(path)]",
        "for path in filter(wanted, [here + '/engine.dll']):\n    ctypes.CDLL(path)",
        "for path in [path for path in [here + '/engine.dll'] if wanted(path)]:\n    ctypes.CDLL(path)",
    ],
)
def test_absent_file_that_may_never_be_loaded_is_no_error(init):
    assert verdicts(inspect({CORE: module(), "pkg/__init__.py": PRELUDE + init})) == []


def test_code_that_would_fill_memory_is_given_up_on():
    init = (
        "a = [0] * 9\ns = 'ab'\n" + "a = a + a\ns = s + s\n" * 60 + "for x in a:\n    for y in a:\n        pass\n" + ADD
    )
    assert judged(init) == []


CANDIDATES = """
lib = None
for folder in (os.environ.get('ENGINE'), sys.prefix, os.path.join(here, 'bin'), here):
    try:
        lib = folder and ctypes.CDLL(os.path.join(folder, 'engine.dll'))
    except OSError:
        continue
    if lib:
        break
"""


@pytest.mark.parametrize(
    ("init", "severity"),
    [
        ("import cffi\ncffi.FFI().dlopen(here + '/engine.dll')", "error"),
        ("from importlib import resources\nctypes.CDLL(str(resources.files('pkg') / 'engine.dll'))", "error"),
        (
            "import ctypes.util\nos.environ['PATH'] += ';' + here\nctypes.CDLL(ctypes.util.find_library('engine'))",
            "error",
        ),
        (
            "try:\n    ctypes.CDLL(here + '/engine.dll')\nexcept OSError as error:\n    raise ImportError(error)",
            "error",
        ),
        (
            "try:\n    ctypes.CDLL(here + '/libengine.dll')\nexcept OSError:\n    ctypes.CDLL(here + '/engine.dll')",
            "error",
        ),
        (CANDIDATES + "if lib is None:\n    raise ImportError('no engine')", "error"),
        (CANDIDATES + "lib.run.restype = None", "error"),
        (CANDIDATES, "warning"),
        (CANDIDATES + "if lib is None:\n    lib = ctypes.CDLL(here + '/spare.dll')", "warning"),
        (CANDIDATES + "if lib is None and wanted():\n    raise ImportError('no engine')", "warning"),
    ],
)
def test_library_is_essential_if_its_failure_is_sure_to_stop_the_import(init, severity):
    files = {CORE: module(), "pkg/__init__.py": "from . import _load", "pkg/_load.py": PRELUDE + init}
    files["pkg/spare.dll"] = dll("run")
    assert verdicts(inspect(files | {"pkg/engine.dll": dll("run")})) == []
    assert verdicts(inspect(files | {"pkg/engine.dll": dll("run", imports=HELPER)})) == [(severity, "dll-not-found")]


@pytest.mark.parametrize("file", ["pkg/__init__.py", "start.pth"])
def test_code_that_uses_up_every_step_costs_only_its_own_verdict(file, monkeypatch):
    monkeypatch.setattr("buildcheck.formats.python.state.MAX_STEPS", 500)
    files = {"pkg/sub/_core.pyd": module(), "pkg/sub/__init__.py": "", "pkg/spare.dll": dll("run")}
    busy = "import ctypes; ctypes.CDLL; [a + b for a in range(99) for b in range(99)]"
    assert verdicts(inspect(files | {"pkg/__init__.py": "", file: busy})) == []
