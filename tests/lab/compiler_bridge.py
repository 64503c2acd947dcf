"""A cl.exe and a link.exe for Wine that hand their work to real compilers, since there is no MSVC to test with.

The stand-in program leaves its command in a mailbox folder and waits, and a thread here runs it. C goes to clang-cl
and lld-link, with MSVC's own options unchanged and Wine's C headers. Those lack a C++ library, so C++ goes to MinGW-w64
with the options translated.
"""

import os
import re
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

from tests.lab.setup import llvm_tool, package_folder, program

_MAILBOX = "C:\\Tools\\mailbox"
_FORWARDER = r"""
#include <direct.h>
#include <stdio.h>
#include <windows.h>
int main(int count, char **words) {
    char folder[999];
    FILE *file = fopen(MAILBOX "/draft", "wb");
    fprintf(file, "%s\n", _getcwd(folder, sizeof folder));
    for (int index = 0; index < count; index++) fprintf(file, "%s\n", words[index]);
    fclose(file);
    rename(MAILBOX "/draft", MAILBOX "/request");
    while (!(file = fopen(MAILBOX "/answer", "rb"))) Sleep(20);
    int status = fgetc(file), byte;
    while ((byte = fgetc(file)) != EOF) putchar(byte);
    fclose(file);
    remove(MAILBOX "/answer");
    return status;
}
"""
_WITHOUT_EFFECT = ("/nologo", "/W3", "/MD", "/EHsc", "/INCREMENTAL:NO", "/MANIFEST:EMBED,ID=2", "/MANIFESTUAC:NO")
_SAME = {"/c": ["-c"], "/O2": ["-O2"], "/DLL": ["-shared", "-static"]}
_WITH_PATH = {"-I": "-I", "/Fo": "-o", "/OUT:": "-o", "/LIBPATH:": "-L"}


def mingw(name):
    return program(f"x86_64-w64-mingw32-{name}-posix", "g++-mingw-w64-x86-64-posix")


@contextmanager
def real_compiler(installs, folder):
    """Make the cl.exe and link.exe in `folder` work."""
    mailbox = installs.host_path(_MAILBOX)
    mailbox.mkdir(parents=True)
    for tool in ("cl.exe", "link.exe"):
        options = ["-xc", "-", '-DMAILBOX="C:/Tools/mailbox"', "-o", installs.host_path(f"{folder}\\{tool}")]
        subprocess.run([mingw("gcc"), *options], input=_FORWARDER, text=True, check=True)
    _make_c_library(mailbox)
    stop = threading.Event()

    def serve():
        while not stop.wait(0.02):
            if (mailbox / "request").exists():
                request = (mailbox / "request").read_text("cp1252").splitlines()
                (mailbox / "request").unlink()
                (mailbox / "reply").write_bytes(_answer(installs, *request))
                (mailbox / "reply").rename(mailbox / "answer")

    server = threading.Thread(target=serve)
    server.start()
    try:
        yield
    finally:
        stop.set()
        server.join()


def _make_c_library(folder):
    """The two libraries that /MD names: an entry point, and what the trial calls in the Universal CRT."""
    (folder / "entry.c").write_text("int _DllMainCRTStartup(void *self, unsigned reason, void *more) { return 1; }")
    (folder / "ucrt.def").write_text("LIBRARY ucrtbase.dll\nEXPORTS\nstrtol\n")
    for tool, *arguments in (
        ("clang", "--driver-mode=cl", "/c", "/Zl", "entry.c"),
        ("llvm-lib", "entry.obj", "/out:msvcrt.lib"),
        ("llvm-dlltool", "-m", "i386:x86-64", "-d", "ucrt.def", "-l", "oldnames.lib"),
    ):
        subprocess.run([llvm_tool(tool), *arguments], cwd=folder, check=True)


def _answer(installs, folder, tool, *arguments):
    def here(path):
        if path[1:2] != ":":
            return path
        return str(installs.host_path(path) if path[0] == "C" else Path(path[2:].replace("\\", "/")))

    def relative(word):
        """clang-cl would take /work/a.c for an option."""
        return re.sub(r"[CZ]:\\.*", lambda path: os.path.relpath(here(path[0]), here(folder)), word)

    is_link = tool.lower().endswith("link.exe")
    if "trial_c.obj" in " ".join(arguments):
        command = [llvm_tool("lld-link")] if is_link else [llvm_tool("clang"), "--driver-mode=cl", "-D_UCRT"]
        headers = package_folder("/usr/include/wine/wine", "libwine-dev")
        variables = {"INCLUDE": f"{headers}/msvcrt;{headers}/windows", "LIB": here(_MAILBOX)}
        done = subprocess.run(
            [*command, *map(relative, arguments)], cwd=here(folder), env=variables, capture_output=True
        )
        return bytes([done.returncode]) + done.stdout + done.stderr
    command = [mingw("g++"), "-DMS_WIN64"]
    for word in arguments:
        if prefix := next((each for each in _WITH_PATH if word.startswith(each)), None):
            command.append(_WITH_PATH[prefix] + here(word[len(prefix) :]))
        elif word.startswith("/") and word not in (*_SAME, *_WITHOUT_EFFECT):
            return b"\2unknown option " + word.encode()
        elif word not in _WITHOUT_EFFECT:
            command += _SAME.get(word, [here(word)])
    # MSVC learns of the import library from a pragma in pyconfig.h.
    libraries = ["-lpython312"] if is_link else []
    done = subprocess.run([*command, *libraries], cwd=here(folder), capture_output=True)
    return bytes([done.returncode]) + done.stdout + done.stderr
