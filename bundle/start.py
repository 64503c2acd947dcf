"""The __main__.py of buildcheck.pyz. Its syntax is old enough for any Python 3 to get as far as the version check."""

import os
import sys


def leave_the_environment() -> None:
    """Keep only the standard library, so that nothing installed in this Python can stand in for a part of ours."""
    homes = [os.path.normcase(os.path.join(home, "")) for home in (sys.base_prefix, sys.base_exec_prefix)]

    def is_standard(path: str) -> bool:
        path = os.path.normcase(os.path.join(os.path.abspath(path), ""))
        is_installed = any(name + os.sep in path for name in ("site-packages", "dist-packages"))
        return path.startswith(tuple(homes)) and not is_installed

    sys.path[:] = filter(is_standard, sys.path)
    # A .pth file or sitecustomize may have imported packages already, and added import hooks.
    sys.meta_path[:] = [finder for finder in sys.meta_path if finder.__module__.startswith("_frozen_importlib")]
    for name in list(sys.modules):
        if name != "__main__" and name.partition(".")[0] not in sys.stdlib_module_names:
            del sys.modules[name]


def start() -> int:
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.stderr.write("buildcheck: error: run it with Python 3.10 or later, and name this one with --python\n")
        return 2
    archive = os.path.dirname(os.path.abspath(__file__))
    leave_the_environment()
    sys.dont_write_bytecode = True

    import tempfile
    import zipfile

    # The rules are found by listing a folder, and other programs open the probes, so it cannot run from the archive.
    with tempfile.TemporaryDirectory(prefix="buildcheck-", ignore_cleanup_errors=True) as folder:
        with zipfile.ZipFile(archive) as opened:
            opened.extractall(folder)
        sys.path.insert(0, folder)
        from buildcheck.cli.main import main

        return main(as_module=True)


try:
    sys.exit(start())
except KeyboardInterrupt:
    sys.exit(130)
except Exception as error:  # From unpacking: `main` raises none.
    if os.environ.get("BUILDCHECK_TRACEBACK"):
        raise
    sys.stderr.write("buildcheck: error: it cannot unpack itself into a temporary folder: " + str(error) + "\n")
    sys.exit(2)
