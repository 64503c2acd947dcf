"""What ships a header or an import library.

Sources: the include and lib folders of MSVC's toolset, the Windows SDK and CUDA; the port names of vcpkg.
"""

from __future__ import annotations

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


TOOLSET_HEADERS = _words("""
    vcruntime.h vcruntime_new.h yvals.h yvals_core.h sal.h excpt.h intrin.h immintrin.h stdarg.h stdint.h stdbool.h
    limits.h setjmp.h iso646.h vadefs.h crtdefs.h algorithm array atomic bitset cassert cctype cerrno cfloat chrono
    cinttypes climits cmath complex condition_variable csignal cstdarg cstddef cstdint cstdio cstdlib cstring ctime
    deque exception fstream functional future initializer_list iomanip ios iosfwd iostream istream iterator limits list
    locale map memory mutex new numeric ostream queue random regex set sstream stack stdexcept string system_error
    thread tuple type_traits typeinfo unordered_map unordered_set utility vector
""")
SDK_HEADERS = _words("""
    io.h corecrt.h crtdbg.h assert.h ctype.h errno.h float.h inttypes.h locale.h malloc.h math.h new.h process.h
    signal.h stddef.h stdio.h stdlib.h string.h time.h wchar.h fcntl.h direct.h conio.h tchar.h sys/types.h sys/stat.h
    basetsd.h windows.h winsock2.h ws2tcpip.h winapifamily.h sdkddkver.h winsdkver.h winres.h windef.h objbase.h
""")
# Headers that only a newer compiler has, with their standard.
NEWER_HEADERS = {
    **dict.fromkeys(("any", "charconv", "filesystem", "optional", "string_view", "variant"), "17"),
    **dict.fromkeys(("bit", "compare", "concepts", "format", "numbers", "ranges", "source_location", "span"), "20"),
}
TOOLSET_LIBRARIES = _words("msvcrt msvcrtd libcmt libcmtd msvcprt msvcprtd libcpmt libcpmtd oldnames vcruntime")
SDK_LIBRARIES = _words("""
    kernel32 user32 gdi32 advapi32 shell32 ole32 oleaut32 uuid ws2_32 ntdll userenv bcrypt ucrt ucrtd libucrt libucrtd
    winspool comdlg32
""")
RUNTIME_LIBRARY = re.compile(r"(?i)\b(?:libcmt|msvcrt|libcpmt|msvcprt|libucrt|ucrt)d?\.lib")
CUDA_RUNTIME = re.compile(
    r"cuda(?:_runtime|_runtime_api|_fp16|_bf16)?\.h|crt/host_\w+\.h|cuda(?:rt|rt_static|devrt)?\.lib"
)
CUDA_LIBRARY = re.compile(r"(?:cublas|cusparse|cusolver|cufft|curand|nvrtc|nvtx3/|nvtoolsext|thrust/|cub/|nv/target).*")

# The start of a header's or library's name: its port in vcpkg.
_PORTS = {
    **{name: name for name in ("sqlite3", "zlib", "openssl", "boost", "hdf5", "portaudio", "gdal", "geos", "proj")},
    **{name: name for name in ("curl", "gmp", "mpfr", "gsl", "fftw3", "cairo", "graphviz", "lz4", "zstd", "snappy")},
    **{name: name for name in ("libxslt", "hunspell", "openblas", "lapack", "sdl2", "freetype", "libusb", "glog")},
    **dict.fromkeys(("libssl", "libcrypto", "ssl.", "crypto.", "libeay32", "ssleay32"), "openssl"),
    **dict.fromkeys(("libavcodec", "libavformat", "libavutil", "avcodec", "avformat"), "ffmpeg"),
    **dict.fromkeys(("mysql", "libmysql", "mariadb"), "libmariadb"),
    **dict.fromkeys(("libpq", "pq."), "libpq"),
    "z.lib": "zlib",
    "libxml": "libxml2",
    "eigen": "eigen3",
    "opencv": "opencv",
    "jpeglib": "libjpeg-turbo",
    "png.": "libpng",
    "ffi.": "libffi",
    "yaml.": "libyaml",
    "bzlib": "bzip2",
    "lzma.": "liblzma",
    "mpi.": "msmpi",
    "ft2build": "freetype",
    "iconv": "libiconv",
    "librdkafka": "librdkafka",
    "cblas": "openblas",
}


def vcpkg_port(file: str) -> str | None:
    name = file.lower()
    return next(
        (port for start, port in _PORTS.items() if re.match(re.escape(start) + r"(?:(?<=\.)|[^a-z])", name)), None
    )
