"""`packages`: each fault, and the healthy environment that is most like it."""

import pytest

from buildcheck.commands.packages import check_packages, environment_to_check
from buildcheck.knowledge.numpy import NUMPY_2_MODULE, USES_C_API
from tests.lab.environments import below, distribution, packages_report, without
from tests.lab.packages import commands, dll, machine_with, module, program, verdicts, write_files

PIP = "C:\\Python\\python.exe -m pip"
PYD = "quill/_core.cp312-win_amd64.pyd"


def shown(report):
    return [(each.severity, each.rule) for each in report.findings if not each.verbose_only]


def native(name="quill", version="1.0", binary=None, **options):
    files = {f"{name}/__init__.py": "from . import _core", f"{name}/_core.cp312-win_amd64.pyd": binary or module()}
    return distribution(name, version, files, **options)


def test_a_healthy_environment_has_nothing_to_report():
    report = packages_report(native(requires=["ink>=1", "absent; extra == 'x'"]) | distribution("ink", "1.5"))
    assert verdicts(report) == []
    assert report.target == "2 packages and 1 binary of C:\\Python\\python.exe"


def test_the_loaders_faults_are_found_too():
    assert shown(packages_report(native(binary=module({"helper.dll": ["work"]})))) == [("error", "dll-not-found")]


@pytest.mark.parametrize(
    ("source", "severity"),
    [
        ("import ink", "error"),
        ("from .inner import thing", "error"),
        ("try:\n    import ink\nexcept ImportError:\n    pass", "warning"),
        ("def later():\n    import ink", "warning"),
    ],
)
def test_an_absent_requirement_is_an_error_only_if_the_import_needs_it(source, severity):
    files = {"quill/__init__.py": source, "quill/inner.py": "import os\nfrom ink.pot import thing"}
    report = packages_report(distribution("quill", "1.0", files, requires=["ink-pot>=2"]))
    assert verdicts(report) == [(severity, "requirement-unmet")]
    assert commands(report.findings[0]) == [f'{PIP} install "ink-pot>=2"']


@pytest.mark.parametrize(
    "requirement", ["uvloop; sys_platform != 'win32'", "old; python_version < '3.12'", "opencv-python", "not valid!"]
)
def test_what_does_not_apply_or_has_a_substitute_is_no_unmet_requirement(requirement):
    files = distribution("quill", "1.0", requires=[requirement]) | distribution("opencv-python-headless", "4.9")
    assert verdicts(packages_report(files)) == []


def test_the_fix_for_another_release_keeps_every_other_requirement():
    files = distribution("a", "1", requires=["ink>=2"]) | distribution("b", "1", requires=["ink<3"])
    (finding,) = packages_report(files | distribution("ink", "1.0")).findings
    assert (finding.severity, finding.subject) == ("warning", "a")
    assert commands(finding)[0] == f'{PIP} install "ink<3,>=2"'


def test_requirements_that_exclude_each_other_get_no_fix_that_cannot_be_met():
    files = distribution("a", "1", requires=["ink<2"]) | distribution("b", "1", requires=["ink>=2"])
    (finding,) = packages_report(files | distribution("ink", "2.0")).findings
    assert commands(finding) == [f"{PIP} install a --upgrade"]


def torch_with(version, *others):
    files = distribution("torch", version, {"torch/__init__.py": "#", "torch/lib/c10.dll": dll("work")})
    return packages_report(files | {path: data for other in others for path, data in other.items()})


def companion(name, version, torch):
    return distribution(name, version, requires=[f"torch=={torch}"])


def test_companions_of_another_torch_are_one_finding_whose_fix_keeps_the_build():
    others = companion("torchvision", "0.23.0", "2.8.0"), companion("torchaudio", "2.8.0", "2.8.0")
    report = torch_with("2.9.1+cu128", *others)
    assert verdicts(report) == [("error", "torch-mismatch")]
    index = "--index-url https://download.pytorch.org/whl/cu128"
    assert commands(report.findings[0])[0] == f"{PIP} install torchaudio==2.9.1 torchvision==0.24.1 {index}"


def test_no_fix_moves_torch_to_a_release_without_a_wheel_for_this_python():
    (finding,) = torch_with("2.9.1", companion("torchvision", "0.15.2", "2.0.1")).findings
    assert commands(finding) == [f"{PIP} install torchvision==0.24.1"]


@pytest.mark.parametrize(
    ("version", "expected"),
    [("0.22.1+cu128", []), ("0.22.1+cu118", ["error"]), ("0.22.1+cu126", ["warning"]), ("0.22.1", ["warning"])],
)
def test_a_companion_of_another_build(version, expected):
    report = torch_with("2.7.1+cu128", companion("torchvision", version, "2.7.1"))
    assert verdicts(report) == [(severity, "torch-mismatch") for severity in expected]


def test_only_compiled_code_is_bound_to_the_torch_that_it_pins():
    assert verdicts(torch_with("2.9.1", companion("quill", "1.0", "2.8.0"))) == [("warning", "requirement-unmet")]
    extension = native(binary=module({"c10.dll": ["work"]}), requires=["torch==2.8.0"])
    assert verdicts(torch_with("2.9.1", extension))[0] == ("error", "torch-mismatch")


def test_an_extension_that_lacks_a_symbol_goes_back_to_its_lower_bound():
    files = distribution("torch", "2.7.1", {"torch/__init__.py": "#", "quill/c10.dll": dll("work")})
    (finding,) = packages_report(files | native(binary=module({"c10.dll": ["gone"]}), requires=["torch>=2.3"])).findings
    assert (finding.rule, commands(finding)) == ("symbol-missing", [f"{PIP} install torch==2.3.1"])


FOR_NUMPY_1 = module() + USES_C_API
FOR_NUMPY_2 = module() + USES_C_API + NUMPY_2_MODULE


@pytest.mark.parametrize(
    ("binary", "numpy", "fails"),
    [(FOR_NUMPY_1, "2.0.0", True), (FOR_NUMPY_1, "1.26.4", False), (FOR_NUMPY_2, "2.0.0", False)],
    ids=["old under new", "old under old", "new under new"],
)
def test_a_module_for_numpy_1(binary, numpy, fails):
    report = packages_report(native("pandas", "2.1.1", binary) | distribution("numpy", numpy))
    assert verdicts(report) == ([("error", "numpy-abi")] if fails else [])
    if fails:
        assert commands(report.findings[0]) == [f"{PIP} install numpy==1.26.4", f'{PIP} install "pandas>=2.2.2"']


def test_numpy_1_is_not_offered_where_another_package_needs_numpy_2():
    files = native("pandas", "2.1.1", FOR_NUMPY_1) | distribution("numpy", "2.0.0")
    (finding,) = packages_report(files | distribution("quill", "1", requires=["numpy>=2"])).findings
    assert commands(finding) == [f'{PIP} install "pandas>=2.2.2"']


def test_a_later_fix_does_not_bring_back_a_release_that_an_earlier_one_left():
    files = distribution("numpy", "2.0.0") | distribution("quill", "1", requires=["numpy>=2"])
    for name, binary in (("opencv-python-headless", FOR_NUMPY_1 + b"!"), ("opencv-python", FOR_NUMPY_1)):
        files |= distribution(name, "4.9.0.80", {"cv2/_core.pyd": binary})
    report = packages_report(files)
    assert verdicts(report) == [("error", "numpy-abi"), ("warning", "distribution-conflict")]
    assert commands(report.findings[1])[1] == f'{PIP} install --force-reinstall --no-deps "opencv-python>=4.10.0.84"'


def test_two_owners_of_one_folder_are_not_also_called_damaged():
    full = distribution("opencv-python", "4.11", {"cv2/__init__.py": "# full, and longer"})
    headless = distribution("opencv-python-headless", "4.8", {"cv2/__init__.py": "# headless"})
    report = packages_report(full | headless)
    assert verdicts(report) == [("warning", "distribution-conflict")]
    assert commands(report.findings[0]) == [
        f"{PIP} uninstall --yes opencv-python opencv-python-headless",
        f"{PIP} install --force-reinstall --no-deps opencv-python==4.11",
    ]


@pytest.mark.parametrize("file", ["nvidia/__init__.py", "tests/test_it.py", "LICENSE"])
def test_namespaces_and_stray_files_may_have_two_owners(file):
    assert (
        verdicts(packages_report(distribution("a", "1", {file: "# a"}) | distribution("b", "1", {file: "# bb"}))) == []
    )


def test_leftover_metadata_is_set_aside_and_the_release_that_is_there_counts():
    old = distribution("quill", "1.0", {"quill/a.py": "# old", "quill/gone.py": "#"})
    new = distribution("quill", "2.0", {"quill/a.py": "# newer"})
    report = packages_report(without(old, "quill/gone.py") | new | distribution("b", "1", requires=["quill>=2"]))
    assert verdicts(report) == [("warning", "distribution-conflict")]
    assert "quill-1.0.dist-info.off" in commands(report.findings[0])[0]


def test_a_package_hides_another_distributions_module():
    (finding,) = packages_report(
        distribution("pythonnet", "3.0", {"clr.py": "#"}) | distribution("clr", "1.0")
    ).findings
    assert (finding.rule, commands(finding)[0]) == ("distribution-conflict", f"{PIP} uninstall --yes clr")


def test_a_copy_on_pythonpath_hides_the_environments_own():
    files = native() | below("C:\\other", native(version="0.9"))
    report = packages_report(files, live=True, environment={"PYTHONPATH": "C:\\other;C:\\kept"})
    assert verdicts(report) == [("warning", "distribution-conflict")]
    assert commands(report.findings[0]) == ['set "PYTHONPATH=C:\\kept"']


def test_a_script_on_pythonpath_hides_a_package():
    report = packages_report(native() | {"C:\\app\\quill.py": ""}, live=True, environment={"PYTHONPATH": "C:\\app"})
    assert [each.message for each in report.findings] == ["C:\\app\\quill.py is imported in place of quill 1.0"]


@pytest.mark.parametrize(
    ("path", "content", "expected"),
    [
        (PYD, None, ["error"]),
        (PYD, module()[:300], ["error"]),
        (PYD, module() + b"a signature", ["warning"]),
        ("quill/__init__.py", None, ["error"]),
        ("quill/__init__.py", "", ["error"]),
        ("quill/__init__.py", "from . import _core  # patched", []),
        ("quill/tests/test_it.py", None, []),
        ("quill/lib/quill.lib", None, []),
        ("quill/model.bin", None, ["warning"]),
    ],
    ids=lambda value: str(len(value)) if isinstance(value, bytes) else None,
)
def test_files_are_held_against_record(path, content, expected):
    extra = {"quill/tests/test_it.py": "#", "quill/lib/quill.lib": "#", "quill/model.bin": "#"}
    files = distribution("quill", "1.0", {"quill/__init__.py": "from . import _core", PYD: module()} | extra)
    report = packages_report(without(files, path) if content is None else files | {path: content})
    assert shown(report) == [(severity, "install-damaged") for severity in expected]
    if expected:
        assert commands(report.findings[0]) == [f"{PIP} install --force-reinstall --no-deps quill==1.0"]


def test_a_lost_dll_is_one_finding_though_another_package_needs_it():
    library = distribution("ink", "1.0", {"quill/helper.dll": dll("work")})
    files = native(binary=module({"helper.dll": ["work"]})) | without(library, "quill/helper.dll")
    assert shown(packages_report(files)) == [("error", "install-damaged")]


@pytest.mark.parametrize(("path", "expected"), [("C:\\Windows", 1), ("C:\\Python\\Library\\bin", 0)])
def test_a_conda_environment_that_is_not_activated(path, expected):
    files = {"C:\\Python\\conda-meta\\history": "", "C:\\Python\\Library\\bin\\zlib.dll": dll("work")}
    report = packages_report(files, live=True, environment={"PATH": path})
    assert verdicts(report) == [("warning", "conda-not-activated")] * expected


BROKEN = native(binary=module({"helper.dll": ["work"]}))


@pytest.mark.parametrize(
    "files",
    [
        {"extra.pth": "# a comment\r\nimport os\r\nC:\\other\r\n"},
        {"extra.pth": "\ufeff..\\..\\..\\other"},
        {"C:\\Python\\python312._pth": "python312.zip\n.\n..\\other\n#import site\n"},
    ],
)
def test_every_folder_on_the_path_is_covered(files):
    assert shown(packages_report(files | below("C:\\other", BROKEN))) == [("error", "dll-not-found")]


def test_an_embedded_python_that_cannot_see_its_packages():
    report = packages_report(native() | {"C:\\Python\\python312._pth": "python312.zip\n.\n#import site\n"})
    assert verdicts(report) == [("error", "module-not-found")]
    assert "import site" in commands(report.findings[0])


def test_metadata_that_cannot_be_read_leaves_the_verdict_open():
    machine = machine_with(native())
    readable = machine.open

    def refusing(path):
        if path.endswith("RECORD"):
            raise PermissionError(13, "Permission denied")
        return readable(path)

    machine.open = refusing
    assert check_packages(machine, environment_to_check(machine, "C:\\Python", None)).exit_status() == 2


def test_a_copied_venv_is_read_on_any_system(cli_report, tmp_path):
    settings = "home = C:\\Users\\a\\Python312\r\ninclude-system-site-packages = false\r\nversion = 3.12.4\r\n"
    write_files(tmp_path, {"pyvenv.cfg": settings, "Scripts/python.exe": program({})})
    write_files(tmp_path / "Lib/site-packages", BROKEN | native("ink"))
    report = cli_report("packages", "--python", tmp_path)
    assert [(each["rule"], each["subject"]) for each in report["findings"]] == [("dll-not-found", "helper.dll")]
    assert report["status"] == 1
