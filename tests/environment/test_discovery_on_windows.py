def test_windows_python_describes_itself(windows):
    code = (
        "import sys; from buildcheck.machine.live import LiveMachine\n"
        "from buildcheck.environment.discovery import find_python\n"
        "p = find_python(LiveMachine(), None, sys.executable)\n"
        "print(p.version == sys.version_info[:3], p.prefix == sys.prefix, p.arch, p.extension_suffix)\n"
        "import importlib.machinery as m; print(m.EXTENSION_SUFFIXES[0])"
    )
    done = windows.run(windows.python, "-c", code, env=windows.product_environment())
    described, suffix = done.stdout.splitlines()
    assert described == f"True True x64 {suffix}", done.stderr
