import pytest
from hypothesis import given
from hypothesis import strategies as st

from buildcheck.formats.pe.demangle import readable


@pytest.mark.parametrize(
    ("symbol", "expected"),
    [
        ("plain_c", "plain_c"),
        ("??$data_ptr@J@TensorBase@at@@QEBAPEAJXZ", "at::TensorBase::data_ptr<long>() const"),
        ("??0Error@c10@@QEAA@AEBV01@@Z", "c10::Error::Error(c10::Error const &)"),
        ("??1Error@c10@@UEAA@XZ", "c10::Error::~Error()"),
        ("??6at@@YAXHH@Z", "at::operator<<(int, int)"),
        ("?f@@YAXPEBD0ZZ", "f(char const *, char const *, ...)"),
        ("?g@@YAXV?$ArrayRef@_J@c10@@P6AHN@Z@Z", "g(c10::ArrayRef<__int64>, int (*)(double))"),
        ("?s@@YAXAEBV?$basic_string@DU?$char_traits@D@std@@V?$allocator@D@2@@std@@@Z", "s(std::string const &)"),
        ("?count@Pool@@2HA", "Pool::count"),
        ("??_7Pool@@6B@", "Pool::`vftable'"),
        ("_ZN3c105Error4whatEv", "c10::Error::what"),
        ("_Z12PyInit__corev", "PyInit__core"),
        ("?cut@short", "?cut@short"),
    ],
)
def test_symbol_is_readable(symbol, expected):
    assert readable(symbol) == expected


@given(st.sampled_from(["?", "??$", "_ZN"]), st.text("?$@012AEHPQVXYZ_ab"))
def test_any_symbol_gives_text(start, rest):
    assert readable(start + rest)
