import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.analysis.sources.projects import INIT, UNISTD, found, scan, script, setup_py

BUILD = '\nsetup(ext_modules=[Extension("core", ["core.c"], extra_compile_args=args)])'
REJECTED = [("error", "-Wextra")]
DOUBTED = [("warning", "-Wextra")]


def judged(body, **files):
    return found({"setup.py": script(body), "core.c": INIT} | {f"{name}.py": text for name, text in files.items()})


@pytest.mark.parametrize(
    ("option", "severity"),
    [
        *((option, "error") for option in ("-Wextra", "-Werror", "-Wno-cpp", "-Wl,-s", "-Wall -Wextra")),
        *((option, "warning") for option in ("-std=c++17", "-fopenmp", "-mavx2")),
        *((option, None) for option in ("-Wall", "-W3", "/W4", "-WX", "-w", "-O2", "-O3", "-g", "-fPIC", "-std=c99")),
    ],
)
def test_rejected_options_are_errors_and_ignored_ones_warn_if_they_have_an_effect(option, severity):
    assert judged(f"args = [{option!r}]" + BUILD) == ([(severity, option)] if severity else [])


def test_an_ignored_option_beside_msvcs_own_spelling_is_harmless():
    assert judged("args = ['-std=c++17', '/std:c++20', '-fopenmp', '/openmp']" + BUILD) == []


def test_link_options_are_only_ignored():
    assert found({"setup.py": setup_py("extra_link_args=['-Wl,-s', '-lm']"), "core.c": INIT}) == []


def test_libraries():
    assert found({"setup.py": setup_py("libraries=['m', 'z', 'ws2_32']"), "core.c": INIT}) == [("error", "m")]
    with_own = setup_py("libraries=['util']").replace("setup(", "setup(libraries=[('util', {})], ")
    assert found({"setup.py": with_own, "core.c": INIT}) == [("warning", "util")]
    with_folder = {"setup.py": setup_py("libraries=['pthread'], library_dirs=['lib']"), "core.c": INIT}
    assert found(with_folder) == [("warning", "pthread")]
    assert found(with_folder | {"lib/pthread.lib": ""}) == []


def test_the_fix_clears_the_finding_and_keeps_the_other_options():
    setup = setup_py('extra_compile_args=["-DKEEP", "-Wextra"]')
    (finding,) = scan({"setup.py": setup, "core.c": INIT}).findings
    (snippet,) = finding.fixes[0].commands()
    assert found({"setup.py": setup.replace('"-Wextra"', snippet), "core.c": INIT}) == []
    assert "/W4" in snippet


def test_extensions_that_share_a_list_share_a_finding():
    body = "args = '-O3 -Wextra'.split()\n"
    body += "setup(ext_modules=[Extension(n, [n + '.pyx'], extra_compile_args=args) for n in 'a b c'.split()])"
    (finding,) = scan({"setup.py": script(body)}).findings
    assert (finding.message[:20], finding.evidence) == ("each of 3 extensions", ("setup.py:4: -Wextra",))


@pytest.mark.parametrize(
    ("condition", "on_windows"),
    [
        ("sys.platform == 'win32'", True),
        ("sys.platform != 'win32'", False),
        ("sys.platform.startswith(('linux', 'darwin'))", False),
        ("not sys.platform.startswith('win')", False),
        ("sys.platform[:3] == 'win'", True),
        ("'win' not in sys.platform", False),
        ("sys.platform in {'linux', 'darwin'}", False),
        ("os.name == 'posix'", False),
        ("platform.system().lower() != 'darwin'", True),
        ("sys.version_info >= (3, 8) and os.name == 'nt'", True),
        ("unknown() and os.name != 'nt'", False),
        ("unknown() or os.name == 'nt'", True),
        ("unknown()", None),
        ("os.environ.get('STRICT')", None),
    ],
)
def test_platform_conditions(condition, on_windows):
    assert judged(f"args = []\nif {condition}:\n    args += ['-Wextra']" + BUILD) == REJECTED * (on_windows is True)
    assert judged(f"args = ['/W4'] if {condition} else ['-Wextra']" + BUILD) == REJECTED * (on_windows is False)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("args = {'win32': ['/W4']}.get(sys.platform, ['-Wextra'])", []),
        ("args = {'darwin': []}.get(sys.platform, ['-Wextra'])", REJECTED),
        ("args = ['-Wextra']\nif os.name == 'nt': args.remove('-Wextra')", []),
        ("args = ['-Wextra']\nif unknown(): args.remove('-Wextra')", []),
        ("args = ['-Wextra']\nif unknown(): args = ['/W4']", []),
        ("args = ['-Wextra']\nif unknown(): args = args + ['-g']", REJECTED),
        ("args = ['-Wextra']\nif unknown(): args[:] = []", []),
        ("args = other = ['-Wextra']\nif unknown(): other = []\nother.clear()", []),
        ("args = ['-Wextra']\nadapt(args)", []),
        ("args = ['-Wextra']\nprint(args)", REJECTED),
        ("args = [each for each in ['-Wextra'] if supported(each)]", []),
        ("args = [f'-W{name}' for name in ('all', 'extra')]", REJECTED),
        ("args = []\ntry:\n    probe()\n    args.append('-Wextra')\nexcept OSError:\n    pass", []),
        ("def f():\n    if os.name == 'nt':\n        return []\n    return ['-Wextra']\nargs = f()", []),
        ("def f():\n    if unknown():\n        return []\n    return ['-Wextra']\nargs = f()", []),
        ("def f(extra='-Wextra'):\n    yield extra\nargs = list(f())", REJECTED),
        ("def f():\n    global args\n    args = []\nargs = ['-Wextra']\nif unknown(): f()", []),
        ("args = []\nfor each in ['-Wextra']:\n    if unknown(): continue\n    args.append(each)", []),
        ("args = ['-Wextra']\nif unknown(): raise SystemExit('no')", REJECTED),
        ("args = ['-Wextra']\nif os.name == 'nt': sys.exit('POSIX only')", []),
        ("args = ['-Wextra']\nmatch sys.platform:\n    case 'win32': args = []", []),
        ("args = {'cxx': ['-Wextra'], 'nvcc': ['-Wno-deprecated-gpu-targets']}", REJECTED),
    ],
)
def test_how_options_are_put_together(body, expected):
    assert judged(body + BUILD) == expected


EXTENSION = "core = Extension('core', ['core.c'], extra_compile_args=['-Wextra'])\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("setup(ext_modules=[] if os.name == 'nt' else [core])", []),
        ("setup(ext_modules=[core] if unknown() else [])", DOUBTED),
        ("setup(**dict(ext_modules=[core]))", REJECTED),
        ("from Cython.Build import cythonize\nsetup(ext_modules=cythonize([core]))", REJECTED),
        ("if __name__ == '__main__':\n    setup(ext_modules=[core])", REJECTED),
        ("core.optional = True\nsetup(ext_modules=[core])", DOUBTED),
        ("if os.name == 'nt':\n    core.extra_compile_args = []\nsetup(ext_modules=[core])", []),
        ("try:\n    setup(ext_modules=[core])\nexcept SystemExit:\n    setup()", DOUBTED),
        ("setup(ext_modules=[core], options={'build_ext': {'compiler': 'mingw32'}})", DOUBTED),
        ("from distutils import ccompiler\nccompiler.CCompiler.compile = mine\nsetup(ext_modules=[core])", DOUBTED),
        ("setup(ext_modules=adapt([core]))", []),
        ("from tool import Builder\nsetup(ext_modules=[core], cmdclass={'build_ext': Builder})", DOUBTED),
    ],
)
def test_whether_an_extension_is_built(body, expected):
    assert judged(EXTENSION + body) == expected


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("ext.extra_compile_args = {'msvc': ['/W4'], 'unix': []}[self.compiler.compiler_type]", []),
        ("if self.compiler.compiler_type == 'msvc': ext.extra_compile_args.clear()", []),
        ("if self.compiler.compiler_type == 'unix': ext.libraries.append('m')", REJECTED),
        ("ext.libraries.append('m')", [*REJECTED, ("error", "m")]),
        ("self.compiler.spawn = filtered", DOUBTED),
    ],
)
def test_a_projects_own_build_ext_is_followed(change, expected):
    body = f"""
        from setuptools.command.build_ext import build_ext
        class Builder(build_ext):
            def build_extensions(self):
                for ext in self.extensions:
                    {change}
                super().build_extensions()
        {EXTENSION}
        setup(ext_modules=[core], cmdclass=dict(build_ext=Builder))
    """
    assert judged(body) == expected


def test_a_helper_module_is_followed():
    helper = "import sys\nWINDOWS = sys.platform == 'win32'\nFLAGS = ['-Wextra']\n"
    assert judged("from helper import FLAGS as args" + BUILD, helper=helper) == REJECTED
    assert judged("import helper\nargs = [] if helper.WINDOWS else helper.FLAGS" + BUILD, helper=helper) == []


@pytest.mark.parametrize(
    "sources",
    [
        "glob.glob('src/*.c')",
        "sorted(glob.glob('**/*.c', recursive=True))",
        "[str(path) for path in (Path(__file__).parent / 'src').rglob('*.c')]",
        "['src/%s' % name for name in os.listdir('src') if name.endswith('.c')]",
    ],
)
def test_sources_found_on_disk(sources):
    files = {"setup.py": script(f"setup(ext_modules=[Extension('core', {sources})])"), "src/a.c": UNISTD + INIT}
    assert found(files) == [("error", "unistd.h")]


def test_a_build_with_mingw_is_not_judged_for_msvc():
    files = {"setup.py": setup_py("libraries=['m']"), "core.c": INIT, "setup.cfg": "[build_ext]\ncompiler = mingw32\n"}
    assert found(files) == []


def test_ext_modules_in_pyproject():
    table = '[tool.setuptools]\next-modules = [\n{name = "a", sources = ["core.c"], extra-compile-args = ["-Wextra"]}]'
    report = scan({"pyproject.toml": table, "core.c": UNISTD + INIT})
    assert [finding.rule for finding in report.errors] == ["posix-header", "pyinit-missing", "gcc-flag"]
    assert report.errors[2].evidence == ("pyproject.toml:3: -Wextra",)


steps = st.sampled_from(
    ["args.append('-Wextra')", "args = []", "args = ['-Wextra']", "args += ['-g']", "args.clear()", "other = args"]
) | st.sampled_from(["other.clear()", "args = other[:]", "args = other", "args = [a for a in args if a != '-g']"])
guards = st.sampled_from(["", "if first: ", "if not first: ", "if second: ", "for _ in range(second): "])


@given(st.lists(st.tuples(guards, steps).map("".join), max_size=7), st.booleans(), st.booleans())
def test_an_error_holds_whatever_the_unknown_conditions_turn_out_to_be(lines, first, second):
    body = "\n".join(["args, other = ['-Wextra'], []", *lines])
    exec(body, variables := {"first": first, "second": second})
    assert "-Wextra" in variables["args"] or judged(body + BUILD) == []
