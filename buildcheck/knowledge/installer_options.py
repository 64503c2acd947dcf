"""The options of pip, uv and build, by their long names.

Sources: `pip install --help`, `uv pip install --help`, `uv build --help` and `python -m build --help`.
"""

# fmt: off
LONG_NAMES = {
    "r": "requirement", "c": "constraint", "e": "editable", "i": "index-url", "f": "find-links", "t": "target",
    "C": "config-settings", "p": "python", "P": "upgrade-package", "b": "build-constraint", "o": "out-dir",
    "w": "wheel-dir", "d": "dest", "U": "upgrade", "I": "ignore-installed", "requirements": "requirement",
    "constraints": "constraint", "config-setting": "config-settings",
}
# `build` gives these letters meanings of its own.
BUILD_SWITCHES = {"-n": "--no-isolation", "-w": "--wheel", "-s": "--sdist"}

# With these the installer chooses otherwise than for this Python and these targets.
CHANGE_THE_CHOICE = frozenset({
    "platform", "python-platform", "python-version", "implementation", "abi", "group", "torch-backend", "resolution",
    "exclude-newer", "uploaded-prior-to", "extra", "excludes", "package", "project", "directory", "config-file",
    "no-binary-package", "all-releases", "only-final", "requirements-from-script",
})
TAKE_A_VALUE = CHANGE_THE_CHOICE | {
    "requirement", "constraint", "editable", "index-url", "extra-index-url", "find-links", "index", "default-index",
    "index-strategy", "no-binary", "only-binary", "trusted-host", "allow-insecure-host", "proxy", "cert", "client-cert",
    "prerelease", "override", "overrides", "config-settings", "config-settings-package", "global-option",
    "build-option", "install-option", "hash", "target", "prefix", "root", "src", "python", "upgrade-strategy",
    "upgrade-package", "reinstall-package", "refresh-package", "no-build-isolation-package", "no-build-package",
    "build-constraint", "build-constraints", "progress-bar", "root-user-action", "report", "log", "log-file",
    "keyring-provider", "retries", "resume-retries", "timeout", "default-timeout", "exists-action", "cache-dir",
    "use-feature", "use-deprecated", "link-mode", "color", "fork-strategy", "out-dir", "outdir", "wheel-dir", "dest",
    "installer", "output-format",
}
SWITCHES_IN_A_FILE = ("no-index", "pre", "prefer-binary", "require-hashes")

# Subcommands.
TAKE_TARGETS = ("install", "wheel", "download", "build")
BUILD_NOTHING = frozenset({
    "list", "show", "freeze", "check", "uninstall", "config", "cache", "debug", "inspect", "help", "index", "hash",
    "search", "tree", "venv", "python", "self", "version", "init",
})
# fmt: on
