"""The evaluator against Python itself."""

import itertools
import random
from contextlib import suppress
from textwrap import indent

import pytest

from buildcheck.formats.python.evaluator import Evaluator, new_module
from buildcheck.formats.python.library import FUNCTIONS
from buildcheck.formats.python.source import parse
from buildcheck.formats.python.state import Jump
from buildcheck.formats.python.values import UNKNOWN, certain_part, is_sure


class Bare(Evaluator):
    def listing(self, folder):
        return {}

    def is_sure_of_absence(self, path):
        return False

    def get_variable(self, name, call):
        return UNKNOWN

    def set_variable(self, name, value):
        pass

    def load(self, module, call):
        pass


def evaluated(code, policy="must"):
    module = new_module("__main__", "C:\\work\\main.py")
    with suppress(Jump):
        Bare(policy, (3, 12, 1), "x64", []).run_module(module, parse(code))
    return module.variables


@pytest.mark.parametrize(
    "code",
    [
        "x = '%s-%d' % ('a', 1) + '{}{b}'.format(1, b=None) + f'{2 ** 5}'",
        "x = [f'{i}{n}' for i, n in enumerate(sorted(['b', 'a'])) if n != 'c']",
        "x = {k: v for k, v in zip(['a', 'b'], range(2))}.get('b')",
        "def f(a, *b, c=3, **d): return [a, *b, c, d['e']]\nx = f(1, 2, e=4)",
        "def f():\n    yield 1\n    yield from [2]\nx = list(f())",
        "x = 0\nwhile x < 5:\n    x += 1\n    if x == 3: break\nelse: x = 9",
        "try: raise KeyError('a')\nexcept OSError: x = 1\nexcept LookupError: x = 2\nfinally: x += 1",
        "class A:\n    def f(self): return self.n\nclass B(A):\n    n = 1\n"
        "    @property\n    def g(self): return super().f() + 1\nx = B().g",
        "def f():\n    n = 1\n    def g():\n        nonlocal n\n        n = 2\n    g()\n    return n\nx = f()",
        "x = [0 is False, None is None, type('a') is str, isinstance([], (list, tuple)), 'a' in {'a': 1}]",
    ],
)
@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_decided_code_has_pythons_own_result(code):
    exec(code, real := {})
    assert evaluated(code)["x"] == real["x"]


def test_a_name_that_one_branch_sets_may_have_another_source():
    assert evaluated("class A: n = 1\na = A()\nif u: a.n = 2\nx = a.n")["x"] is UNKNOWN
    assert evaluated("import builtins\nbuiltins.B = 1\ntry: B\nexcept NameError: B = 2\nx = B")["x"] == 1


def test_the_policies_differ_in_what_they_trust():
    code = "try:\n    import thing\n    x = 1\nexcept ImportError:\n    x = 2\nitems = ['a']\nthing.change(items)"
    may, must = evaluated(code, "may"), evaluated(code, "must")
    assert (may["x"], may["items"]) == (1, ["a"])
    assert must["x"] is UNKNOWN
    assert not any(map(is_sure, must["items"]))


STEPS = ["x = 1", "x = 2", "x = y", "y = x + 1", "a.append('p')", "a += ['q']", "a = ['r']", "a = b", "b = a[:]"]
STEPS += ["a.clear()", "b.append('s')", "d['k'] = x", "y = d.get('k', 0)", "risk()", "risk()"]
TESTS = ["u", "not u", "v", "x == 1", "u and x == 2", "a", "'p' in a", "'k' in d"]


def random_block(chance, depth, jumps):
    def inner(*more):
        return indent(random_block(chance, depth - 1, [*jumps, *more]), "    ")

    shapes = [
        lambda: f"if {chance.choice(TESTS)}:\n{inner()}\nelse:\n{inner()}",
        lambda: f"if {chance.choice(TESTS)}:\n{inner()}\n    {chance.choice(jumps)}",
        lambda: f"for _ in (1, 2):\n{inner('break', 'continue')}",
        lambda: f"try:\n{inner('raise KeyError')}\nexcept KeyError:\n{inner()}",
    ]
    count = chance.randint(1, 3)
    return "\n".join(
        chance.choice(shapes)() if depth and chance.random() < 0.6 else chance.choice(STEPS) for _ in range(count)
    )


def check_against_python(code):
    found = evaluated(code)
    for u, v, failing_call in itertools.product((False, True), (False, True), range(3)):
        calls = itertools.count(1)
        real = {"u": u, "v": v, "risk": lambda: {}[0] if next(calls) == failing_call else None}  # noqa: B023
        try:
            exec(code, real)
        except KeyError:
            continue
        for name in "xy":
            assert found[name] is UNKNOWN or found[name] == real[name], code
        for name in "ab":
            assert found[name] is UNKNOWN or set(filter(is_sure, found[name])) <= set(real[name]), code
            assert found[name] is UNKNOWN or set(real[name]) <= set(map(certain_part, found[name])), code


def random_program(seed):
    body = indent(random_block(random.Random(seed), 3, ["return"]), "    ")
    return f"x, y, a, b, d = 0, 0, [], ['t'], {{}}\ndef f():\n    global x, y, a, b\n{body}\nf()"


def test_what_is_sure_holds_however_the_unknowns_turn_out():
    for seed in range(300):
        check_against_python(random_program(seed))


ARGUMENTS = ["", "u", "None", "-1", "'a'", "[[1], u]", "{'a': [1]}", "len, 'a'", "(u, []), (1,), 3", "*u, **u"]


def test_no_arguments_break_a_function_or_method():
    methods = [
        f"{owner}.{name}" for owner in ("'a'", "['a']", "{'a': 1}") for name in dir(eval(owner)) if name[0] != "_"
    ]
    methods += [f"pathlib.Path('a').{name}" for name in ("glob", "joinpath", "relative_to", "with_name")]
    for function in (*FUNCTIONS, *methods):
        calls = "\n".join(f"with contextlib.suppress(u): {function}({each})" for each in ARGUMENTS)
        assert evaluated(f"import os, sys, glob, pathlib, itertools, importlib\n{calls}\nx = 1")["x"] == 1
