"""Import modules and record every native load, as it happens, so that the record survives a crash.

Usage: python import_tracer.py PLAN. The plan, and each line of the record, is a Python literal. Little is imported
here, so that the modules under test meet the process that they would have met.
"""

from __future__ import annotations

import sys

assert sys.platform == "win32"

import _imp
import nt
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

IMPORT_FLAGS = 0x1100
LOAD_ERRORS = (126, 127, 182, 193, 1114, 998, 1455, 14001, 5, 225, 4551, 206, 8, 32, 216, 577, 1260)
DELAY_LOAD_FAILURES = (0xC06D007E, 0xC06D007F)
# Kept back, or the report of a stack overflow would itself crash, and hide it.
STACK_FOR_LAST_WORDS = 128 * 1024
HERE = os.path.abspath(__file__)


class Process:
    """What Windows says of this process. Every answer is empty if ctypes itself is broken."""

    def __init__(self) -> None:
        self._known: set[int] = set()
        self._filter: Any = None
        try:
            import ctypes
        except Exception:
            self.ctypes: Any = None
            return
        self.ctypes = ctypes
        self.kernel32 = ctypes.WinDLL("kernel32")
        self._backtrace = ctypes.WinDLL("ntdll").RtlCaptureStackBackTrace
        self._backtrace.restype = ctypes.c_ushort

    def _file_of(self, handle: int) -> str:
        buffer = self.ctypes.create_unicode_buffer(4096)
        self.kernel32.GetModuleFileNameW(self.ctypes.c_void_p(handle), buffer, len(buffer))
        return str(buffer.value)

    def new_dlls(self) -> list[str]:
        if not self.ctypes:
            return []
        c = self.ctypes
        handles, size = (c.c_void_p * 8192)(), c.c_ulong()
        self.kernel32.K32EnumProcessModules(c.c_void_p(-1), handles, c.sizeof(handles), c.byref(size))
        current = handles[: size.value // c.sizeof(c.c_void_p)]
        new = [handle for handle in current if handle not in self._known]
        self._known = set(current)
        return [self._file_of(handle) for handle in new]

    def error_code(self, message: str) -> int:
        """ImportError has the text of Windows' error, in the user's language, but not its number."""
        for code in LOAD_ERRORS if self.ctypes else ():
            buffer = self.ctypes.create_unicode_buffer(1024)
            self.kernel32.FormatMessageW(0x1200, None, code, 0, buffer, len(buffer), None)
            if buffer.value.strip() and buffer.value.strip()[:200] in message:
                return code
        number = message.partition("with error code ")[2].partition(" ")[0]
        return int(number) if number.isdigit() else 0

    def on_crash(self, report: Callable[..., None]) -> None:
        if not self.ctypes:
            return
        c = self.ctypes

        class Record(c.Structure):  # type: ignore[name-defined,misc]
            _fields_ = (
                ("code", c.c_uint32),
                ("flags", c.c_uint32),
                ("next", c.c_void_p),
                ("address", c.c_void_p),
                ("count", c.c_uint32),
                ("details", c.c_void_p * 2),
            )

        def last_words(pointers: Any) -> int:
            record, frames = pointers[0][0], (c.c_void_p * 62)()
            stack = frames[: self._backtrace(0, len(frames), frames, None)]
            wanted = ""
            if record.code in DELAY_LOAD_FAILURES and record.details[0]:
                wanted = c.cast(record.details[0], c.POINTER(c.c_char_p))[3].decode("mbcs", "replace")
            report(
                "crash", code=record.code, stack=[self._dll_at(at) for at in (record.address, *stack)], wanted=wanted
            )
            self.kernel32.TerminateProcess(c.c_void_p(-1), c.c_uint32(record.code))
            return 1

        self._filter = c.WINFUNCTYPE(c.c_long, c.POINTER(c.POINTER(Record)))(last_words)
        self.kernel32.SetUnhandledExceptionFilter(self._filter)
        self.kernel32.SetThreadStackGuarantee(c.byref(c.c_ulong(STACK_FOR_LAST_WORDS)))

    def _dll_at(self, address: int) -> str:
        handle = self.ctypes.c_void_p()
        found = address and self.kernel32.GetModuleHandleExW(
            6, self.ctypes.c_void_p(address), self.ctypes.byref(handle)
        )
        return self._file_of(handle.value) if found else ""


class Tracer:
    def __init__(self, plan: dict[str, Any]) -> None:
        self.plan = plan
        self.record = os.open(plan["record"], os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_BINARY)
        self.process = Process()
        self.loads = 0

    def log(self, event: str, **facts: object) -> None:
        os.write(self.record, ascii((event, facts)).encode() + b"\n")

    def install(self) -> None:
        self.process.on_crash(self.log)
        self.trace_folders()
        self.trace_imports()
        if self.process.ctypes:
            self.trace_ctypes(self.process.ctypes)

    def trace_folders(self) -> None:
        add, remove = nt._add_dll_directory, nt._remove_dll_directory  # type: ignore[attr-defined]
        folders = {}

        def traced_add(path: str) -> object:
            cookie = add(path)
            folders[cookie] = os.path.abspath(os.fsdecode(path))
            self.log("add", folder=folders[cookie])
            return cookie

        def traced_remove(cookie: object) -> None:
            remove(cookie)
            self.log("remove", folder=folders.pop(cookie, ""))

        nt._add_dll_directory, nt._remove_dll_directory = traced_add, traced_remove  # type: ignore[attr-defined]

    def trace_imports(self) -> None:
        machinery: Any = sys.modules["_frozen_importlib"]
        run_module, find_spec, create = machinery._load_unlocked, machinery._find_spec, _imp.create_dynamic

        def traced_run(spec: Any) -> object:
            self.log("enter", name=spec.name, file=str(spec.origin))
            try:
                return run_module(spec)
            finally:
                self.log("leave", name=spec.name)

        def traced_find(name: str, path: Any, target: object = None) -> object:
            spec = find_spec(name, path, target)
            if spec is None:
                self.log("absent", name=name, folders=search_folders(sys.path if path is None else path))
            return spec

        def traced_create(spec: Any, *more: Any) -> Any:
            return self.traced_load(lambda: create(spec, *more), spec.origin, IMPORT_FLAGS, spec.name)

        machinery._load_unlocked, machinery._find_spec, _imp.create_dynamic = traced_run, traced_find, traced_create

    def trace_ctypes(self, ctypes: Any) -> None:
        tracer, open_library, get_function = self, sys.modules["_ctypes"].LoadLibrary, ctypes.CDLL.__getitem__

        def traced_open(name: str, flags: int = 0) -> object:
            return self.traced_load(lambda: open_library(name, flags), name, flags)

        for name, value in list(vars(ctypes).items()):
            if value is open_library:
                setattr(ctypes, name, traced_open)

        def traced_get(library: Any, name: Any) -> object:
            if not str(name).startswith(("LoadLibrary", "AddDllDirectory", "SetDllDirectory")):
                return get_function(library, name)

            class Traced(library._FuncPtr):  # type: ignore[misc]
                _flags_, _restype_ = library._FuncPtr._flags_, library._FuncPtr._restype_

                def __call__(self, *arguments: Any) -> Any:
                    return tracer.traced_call(name, super().__call__, arguments, bool(self._flags_ & 0x10))

            function = Traced((name, library))
            function.__name__ = name
            return function

        ctypes.CDLL.__getitem__ = traced_get

    def traced_call(self, name: str, function: Any, arguments: tuple[Any, ...], saves_error: bool) -> Any:
        """A direct call of kernel32, as torch makes: it returns NULL rather than raising."""
        target = getattr(arguments[0], "value", arguments[0]) if arguments else None
        if not isinstance(target, (str, bytes)):
            return function(*arguments)
        if not name.startswith("LoadLibrary"):
            self.log("add", folder=os.fsdecode(target))
            return function(*arguments)
        flags = getattr(arguments[2], "value", arguments[2]) if len(arguments) > 2 else 0
        number = self.begin_load(os.fsdecode(target), flags if isinstance(flags, int) else 0, "")
        result = function(*arguments)
        code = self.process.ctypes.get_last_error() if saves_error else self.process.ctypes.GetLastError()
        self.log("loaded", number=number, dlls=self.process.new_dlls(), failed=not result, code=code, message="")
        self.process.kernel32.SetLastError(code)
        return result

    def traced_load(self, load: Callable[[], Any], target: str, flags: int, module: str = "") -> Any:
        number = self.begin_load(str(target), flags, module)
        try:
            result = load()
        except (ImportError, OSError) as error:
            message = str(error)
            code = getattr(error, "winerror", None) or self.process.error_code(message)
            code = 126 if isinstance(error, FileNotFoundError) and not module else code
            # Any other error of a module is its init function's own, raised after it has loaded.
            failed = not module or message.startswith(("DLL load failed", "dynamic module does not", "Module use of"))
            self.log("loaded", number=number, dlls=self.process.new_dlls(), failed=failed, code=code, message=message)
            if failed:
                vars(error).setdefault("_buildcheck_load", number)
            raise
        except BaseException:
            self.log("loaded", number=number, dlls=self.process.new_dlls(), failed=False, code=0, message="")
            raise
        self.log("loaded", number=number, dlls=self.process.new_dlls(), failed=False, code=0, message="")
        return result

    def begin_load(self, target: str, flags: int, module: str) -> int:
        self.loads += 1
        number, frame, callers = self.loads, sys._getframe(), []
        while frame.f_back:
            frame = frame.f_back
            callers.append((frame.f_code.co_filename, frame.f_lineno))
        self.log(
            "load", number=number, target=target, flags=flags, module=module, dlls=self.process.new_dlls(),
            path=os.environ.get("PATH", ""), call_site=hash(tuple(callers)), handling=failed_loads(sys.exc_info()[1]),
        )  # fmt: skip
        if number == self.plan["suspect_load"] and self.process.ctypes:
            self.try_one_by_one(self.plan["suspects"])
        return number

    def try_one_by_one(self, suspects: list[str]) -> None:
        """Load a file's dependencies first, deepest first: the one that fails is the one at fault."""
        for path in suspects:
            self.log("suspect", path=path)
            if not self.process.kernel32.LoadLibraryExW(path, None, IMPORT_FLAGS):
                os._exit(0)
        self.log("suspect", path="")
        os._exit(0)

    def step(self, name: str, action: Callable[[], object]) -> bool:
        self.log("step", name=name)
        try:
            action()
        except BaseException as error:
            self.log("raised", errors=[described(each) for each in chain_of(error)], loads=failed_loads(error))
            return False
        finally:
            self.log("finished", dlls=self.process.new_dlls(), search_path=search_folders(sys.path))
        return True


def search_folders(path: Any) -> list[str]:
    return [os.path.abspath(entry) for entry in path if isinstance(entry, str)]


def chain_of(error: BaseException | None) -> list[BaseException]:
    chain: list[BaseException] = []
    while error is not None and len(chain) < 10:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return chain


def failed_loads(error: BaseException | None) -> list[int]:
    return [vars(each)["_buildcheck_load"] for each in chain_of(error) if "_buildcheck_load" in vars(each)]


def described(error: BaseException) -> dict[str, object]:
    frames, trace = [], error.__traceback__
    while trace:
        file = trace.tb_frame.f_code.co_filename
        if not file.startswith("<frozen") and os.path.abspath(file) != HERE:
            frames.append((file, trace.tb_lineno or 0))
        trace = trace.tb_next
    if isinstance(error, SyntaxError) and error.filename:
        frames.append((error.filename, error.lineno or 0))
    try:
        message = str(error)[:4000]
    except Exception:
        message = ""
    kinds = [kind.__name__ for kind in type(error).__mro__]
    return {"kinds": kinds, "message": message, "frames": frames[-6:], "has_code": bool(getattr(error, "winerror", 0))}


def main() -> None:
    with open(sys.argv[1], encoding="ascii") as file:
        plan = eval(file.read(), {})  # buildcheck wrote it; importing ast or json would change the process.
    probe_folder_is_first = sys.path and os.path.abspath(sys.path[0]) == os.path.dirname(HERE)
    del sys.path[: bool(probe_folder_is_first)]
    os.environ["BUILDCHECK_TRACING"] = "1"  # For buildcheck.add_diagnosis.
    tracer = Tracer(plan)
    tracer.install()
    tracer.log("started")
    if plan["run_site"]:  # Python was started without it, so that what .pth files do is traced too.
        tracer.step("", __import__("site").main)
    sys.argv[:] = ["-c"]
    sys.path[:0] = [""] * bool(probe_folder_is_first)  # As `python -c` has it.
    sys.path[:] = plan["search_path"] or sys.path
    names: dict[str, object] = {"__name__": "__main__"}

    def import_into_names(module: str) -> None:
        names[module.partition(".")[0]] = __import__(module)

    results = [tracer.step(module, lambda: import_into_names(module)) for module in plan["modules"]]  # noqa: B023
    if plan["then"] and all(results):
        tracer.step("--then", lambda: exec(compile(plan["then"], "<--then>", "exec"), names))
    tracer.log("done")
    for stream in (sys.stdout, sys.stderr):
        try:  # noqa: SIM105
            stream.flush()
        except Exception:
            pass
    os._exit(0)  # Threads and exit handlers that the modules left behind are not under test.


if __name__ == "__main__":
    main()
