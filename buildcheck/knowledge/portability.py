"""The headers and libraries that MSVC lacks, and what Windows has instead.

Sources: POSIX.1-2017's list of headers, glibc's installed headers, and Microsoft's "UCRT header files" and
"Porting Socket Applications to Winsock". Left out on purpose: what the UCRT or the Windows SDK has too (sys/types.h,
sys/stat.h, sys/timeb.h, sys/utime.h, fcntl.h, malloc.h, search.h, error.h), and what belongs to a library that is
commonly installed on Windows (iconv.h, libintl.h).
"""

from __future__ import annotations

from typing import Literal, NamedTuple

HeaderKind = Literal["posix", "glibc"]


class Substitute(NamedTuple):
    """The headers to include on Windows, and what changes in the code."""

    headers: tuple[str, ...] = ()
    advice: str = ""


_WINDOWS = ("windows.h",)
_WINSOCK = Substitute(("winsock2.h", "ws2tcpip.h"), "call WSAStartup first, and link ws2_32")
_SUBSTITUTES = {
    "unistd.h": Substitute(("io.h", "process.h"), "they declare _read, _write, _close, _access and _getpid"),
    "pthread.h": Substitute(_WINDOWS, "use SRWLOCK and CreateThread; std::thread and pythread.h work everywhere"),
    "semaphore.h": Substitute(_WINDOWS, "use CreateSemaphore"),
    "sched.h": Substitute(_WINDOWS, "use SwitchToThread and SetThreadAffinityMask"),
    "dlfcn.h": Substitute(_WINDOWS, "use LoadLibrary, GetProcAddress and FreeLibrary"),
    "dirent.h": Substitute(_WINDOWS, "use FindFirstFile; std::filesystem works everywhere"),
    "glob.h": Substitute(_WINDOWS, "use FindFirstFile"),
    "fnmatch.h": Substitute(("shlwapi.h",), "use PathMatchSpec, and link shlwapi"),
    "libgen.h": Substitute(("stdlib.h",), "use _splitpath_s for basename and dirname"),
    "strings.h": Substitute(("string.h",), "use _stricmp and _strnicmp for strcasecmp and strncasecmp"),
    "alloca.h": Substitute(("malloc.h",), "it declares alloca"),
    "byteswap.h": Substitute(("stdlib.h",), "use _byteswap_ushort, _byteswap_ulong and _byteswap_uint64"),
    "endian.h": Substitute(("stdlib.h",), "Windows is little-endian; swap bytes with _byteswap_ulong"),
    "execinfo.h": Substitute(_WINDOWS, "use CaptureStackBackTrace"),
    "termios.h": Substitute(_WINDOWS, "use SetConsoleMode or SetCommState"),
    "syslog.h": Substitute(_WINDOWS, "use ReportEvent or OutputDebugString"),
    "pwd.h": Substitute(_WINDOWS, "use GetUserName"),
    "spawn.h": Substitute(("process.h",), "use _spawnv"),
    "utime.h": Substitute(("sys/utime.h",), "use _utime"),
    "langinfo.h": Substitute(_WINDOWS, "use GetLocaleInfoEx"),
    "ucontext.h": Substitute(_WINDOWS, "use fibers"),
    "ifaddrs.h": Substitute(("winsock2.h", "iphlpapi.h"), "use GetAdaptersAddresses, and link iphlpapi"),
    "poll.h": Substitute(("winsock2.h",), "use WSAPoll, which takes sockets only"),
    "sys/poll.h": Substitute(("winsock2.h",), "use WSAPoll, which takes sockets only"),
    "sys/time.h": Substitute(("time.h",), "use timespec_get for gettimeofday; struct timeval is in winsock2.h"),
    "sys/times.h": Substitute(_WINDOWS, "use GetProcessTimes"),
    "sys/mman.h": Substitute(_WINDOWS, "use CreateFileMapping and MapViewOfFile, or VirtualAlloc"),
    "sys/wait.h": Substitute(("process.h",), "use _cwait; Windows has no fork"),
    "sys/resource.h": Substitute(("windows.h", "psapi.h"), "use GetProcessTimes and GetProcessMemoryInfo"),
    "sys/ioctl.h": Substitute(("winsock2.h",), "use ioctlsocket or DeviceIoControl"),
    "sys/file.h": Substitute(_WINDOWS, "use LockFileEx for flock"),
    "sys/param.h": Substitute(("stdlib.h",), "use _MAX_PATH, and define MIN and MAX yourself"),
    "sys/statvfs.h": Substitute(_WINDOWS, "use GetDiskFreeSpaceEx"),
    "sys/sysinfo.h": Substitute(_WINDOWS, "use GetSystemInfo and GlobalMemoryStatusEx"),
    "sys/utsname.h": Substitute(_WINDOWS, "use GetComputerNameEx"),
    "sys/random.h": Substitute(("windows.h", "bcrypt.h"), "use BCryptGenRandom, and link bcrypt"),
    "sys/un.h": Substitute(("winsock2.h", "afunix.h"), _WINSOCK.advice),
    "sys/errno.h": Substitute(("errno.h",)),
    "sys/fcntl.h": Substitute(("fcntl.h",)),
    "sys/signal.h": Substitute(("signal.h",)),
    **dict.fromkeys(("netdb.h", "arpa/inet.h", "net/if.h", "netinet/in.h", "netinet/tcp.h"), _WINSOCK),
    **dict.fromkeys(("sys/socket.h", "sys/select.h"), _WINSOCK),
}
# POSIX functions that the UCRT lacks although it has their headers, and what it has instead.
FUNCTION_SUBSTITUTES = {
    "localtime_r": "localtime_s, which takes the two arguments in the other order",
    "gmtime_r": "gmtime_s, which takes the two arguments in the other order",
    "timegm": "_mkgmtime",
    "clock_gettime": "timespec_get",
    "strcasecmp": "_stricmp",
    "strncasecmp": "_strnicmp",
    "strtok_r": "strtok_s",
    "posix_memalign": "_aligned_malloc, with _aligned_free",
    "aligned_alloc": "_aligned_malloc, which takes the size first, with _aligned_free",
    "popen": "_popen",
    "pclose": "_pclose",
    "fseeko": "_fseeki64",
    "ftello": "_ftelli64",
    "setenv": "_putenv_s",
    "realpath": "_fullpath",
    "random": "rand",
    "srandom": "srand",
}
_WITHOUT_SUBSTITUTE = """
    aio.h cpio.h err.h features.h fmtmsg.h fts.h ftw.h getopt.h grp.h link.h mntent.h monetary.h mqueue.h ndbm.h
    nl_types.h pty.h regex.h resolv.h shadow.h stropts.h syscall.h sysexits.h ulimit.h utmp.h utmpx.h wordexp.h
    sys/auxv.h sys/cdefs.h sys/dir.h sys/epoll.h sys/event.h sys/eventfd.h sys/inotify.h sys/ipc.h sys/mount.h
    sys/msg.h sys/prctl.h sys/ptrace.h sys/queue.h sys/sem.h sys/sendfile.h sys/shm.h sys/signalfd.h sys/statfs.h
    sys/syscall.h sys/sysctl.h sys/syslog.h sys/sysmacros.h sys/termios.h sys/timerfd.h sys/ucontext.h sys/uio.h
    sys/unistd.h sys/vfs.h sys/xattr.h
"""
_POSIX_HEADERS = frozenset(_SUBSTITUTES).union(_WITHOUT_SUBSTITUTE.split())
_POSIX_FOLDERS = ("arpa/", "asm/", "asm-generic/", "linux/", "netinet/", "netinet6/", "netpacket/")
_GLIBC_FOLDERS = ("bits/", "gnu/libc-", "gnu/lib-names", "gnu/stubs", "x86_64-linux-gnu/", "aarch64-linux-gnu/")

# Headers that a Windows port supplies, by its name in vcpkg.
PORTS = {
    **dict.fromkeys(("pthread.h", "sched.h", "semaphore.h"), "pthreads"),
    "dirent.h": "dirent",
    "dlfcn.h": "dlfcn-win32",
    "getopt.h": "getopt",
    "regex.h": "tre",
    "sys/mman.h": "mman",
}

# The start of an internal header's name: the standard header that gives the same declarations.
_PUBLIC_HEADERS = {
    "stdint": "stdint.h",
    "types/file": "stdio.h",
    "types/struct_file": "stdio.h",
    "types/time_t": "time.h",
    "types/clock": "time.h",
    "types/struct_tm": "time.h",
    "types/struct_timespec": "time.h",
    "types.h": "sys/types.h",
    "math": "math.h",
    "errno": "errno.h",
    "fcntl": "fcntl.h",
    "sig": "signal.h",
    "c++config": "cstddef",
    "stl_algo": "algorithm",
    "stl_vector": "vector",
    "stl_map": "map",
    "stl_pair": "utility",
    "move.h": "utility",
    "basic_string": "string",
    "stringfwd": "string",
    "shared_ptr": "memory",
    "unique_ptr": "memory",
    "std_function": "functional",
    "std_mutex": "mutex",
    "chrono": "chrono",
    "exception": "exception",
}

_IN_THE_RUNTIME = "MSVC links its own C and C++ runtime by itself"
POSIX_LIBRARIES = {
    "m": "the maths functions are part of MSVC's C runtime",
    "pthread": "Windows' threads need no library",
    "dl": "LoadLibrary and GetProcAddress need no library",
    "rt": "Windows' clocks and shared memory need no library",
    "util": "Windows has no such library",
    "gomp": "MSVC links its own OpenMP runtime when it compiles with /openmp",
    **dict.fromkeys(("resolv", "nsl", "socket"), "link ws2_32 for sockets"),
    **dict.fromkeys(("c", "stdc++", "stdc++fs", "c++", "c++abi", "supc++", "gcc", "gcc_s", "atomic"), _IN_THE_RUNTIME),
}


def _normal(header: str) -> str:
    return header.strip().replace("\\", "/").lower()


def header_kind(name: str) -> HeaderKind | None:
    """ "glibc" for an internal header of glibc or libstdc++, "posix" for a public one that MSVC lacks."""
    name = _normal(name)
    if name.startswith(_GLIBC_FOLDERS):
        return "glibc"
    return "posix" if name in _POSIX_HEADERS or name.startswith(_POSIX_FOLDERS) else None


def may_be_a_projects_own(header: str) -> bool:
    """Whether, in quotes, the name is as likely to mean a header that is generated or comes with a dependency."""
    header = _normal(header)
    if header.startswith("bits/"):
        return header != "bits/stdc++.h" and public_header_for(header) is None
    return header not in ("unistd.h", "pthread.h", "dlfcn.h") and not header.startswith(("sys/", "netinet/", "arpa/"))


def substitute_for(header: str) -> Substitute:
    return _SUBSTITUTES.get(_normal(header), Substitute())


def port_of(header: str) -> str | None:
    return PORTS.get(_normal(header))


def public_header_for(internal: str) -> str | None:
    name = _normal(internal).rpartition("bits/")[2]
    return next((public for start, public in _PUBLIC_HEADERS.items() if name.startswith(start)), None)


def library_name(name: str) -> str:
    """`m` for m, m.lib and -lm."""
    return name.strip().lower().removeprefix("-l").removesuffix(".lib")


def is_posix_library(name: str) -> bool:
    return library_name(name) in POSIX_LIBRARIES
