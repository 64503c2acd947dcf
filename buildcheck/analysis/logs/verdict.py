"""Choose the root causes among the errors of one log."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from buildcheck.analysis.logs.context import LogContext
from buildcheck.analysis.logs.matching import Cause, Match
from buildcheck.analysis.logs.probes import is_probe
from buildcheck.analysis.logs.timeline import BuildTimeline
from buildcheck.core.findings import Fix, Severity
from buildcheck.core.rule import Rule, rule_named
from buildcheck.core.steps import Snippet
from buildcheck.core.wording import counted, listed, shortened

_MOST_SUBJECTS = 5
# In a log that never says that it failed, a vague error counts only this near its end.
_LAST_LINES = 25


@dataclass(frozen=True)
class Conclusion:
    cause: Cause
    severity: Severity
    match: Match | None

    @property
    def rule(self) -> Rule:
        return rule_named(self.cause.rule)


def conclude(timeline: BuildTimeline, context: LogContext, last_line: int, failed: bool | None) -> list[Conclusion]:
    """`failed` is what the caller knows of the build's end."""
    explained = _explained(timeline.standing, context)
    warnings = _distinct(each for each in explained if each.severity == "warning")
    errors = [each for each in explained if each.severity == "error"]
    has_failed = bool(failed or timeline.failure)
    if has_failed and all(map(_is_vague, errors)):
        errors = [each for each in _explained(timeline.overtaken, context) if _is_firm_error(each)] + errors
    real = [each for each in errors if not _is_probe(each)]
    roots = _roots(real or (errors[-1:] if has_failed else []))
    if failed is False:
        return [*warnings, *map(_as_harmless, roots[:1])]
    if not has_failed and roots and all(_is_vague(each) and _number(each) < last_line - _LAST_LINES for each in real):
        note = "The log goes on after it, and never says that the build failed."
        roots = [replace(_with_note(roots[0], note), severity="warning")]
    if has_failed and not roots:
        roots = [_no_cause_shown(timeline.failure)]
    if not roots:
        passed = [
            each for each in _explained(timeline.forgiven, context) if _is_firm_error(each) and not _is_probe(each)
        ]
        roots = [_as_harmless(each) for each in _roots(passed)[:1] if not each.rule.is_generic]
    rules = {each.cause.rule for each in roots}
    return [*roots, *(each for each in warnings if each.cause.rule not in rules)]


def _explained(matches: Iterable[Match], context: LogContext) -> list[Conclusion]:
    conclusions: list[Conclusion] = []
    for match in matches:
        if match.log_pattern.explain and (cause := match.log_pattern.explain(match, context)):
            conclusions.append(Conclusion(cause, "warning" if match.is_warning else "error", match))
    return conclusions


def _roots(errors: Sequence[Conclusion]) -> list[Conclusion]:
    if any(not each.rule.is_generic and not each.cause.is_inferred for each in errors):
        errors = [each for each in errors if not each.cause.is_inferred]
    rules = {each.cause.rule for each in errors}
    roots: list[Conclusion] = []
    compile_error, is_set_up = None, True
    for each in errors:
        compile_error = compile_error or (each if each.cause.rule == "compile-error" else None)
        if not is_set_up and each.rule.follows_any_failure:
            continue
        is_set_up = is_set_up and not each.rule.is_compiler_setup
        if not (each.rule.is_generic or rules & {*each.rule.follows_from}) and _is_new(each, roots, compile_error):
            roots.append(each)
    if not roots:
        first = min(errors, key=lambda each: (_is_vague(each), not each.rule.is_generic), default=None)
        return [_with_company(first, errors)] if first else []
    if compile_error and _number(compile_error) < _number(roots[0]) and not _same_source(compile_error, roots[0]):
        note = f"An earlier error, at line {_number(compile_error):,}, may have a cause of its own: "
        roots[0] = _with_note(roots[0], note + compile_error.cause.message)
    return [_with_company(root, errors) for root in roots]


def _is_new(error: Conclusion, roots: Sequence[Conclusion], compile_error: Conclusion | None) -> bool:
    """Whether it is a cause of its own, beside the earlier roots and the first file that did not compile."""
    rule = error.rule
    if rule.is_compiler_setup and any(root.rule.is_compiler_setup for root in roots):
        return False
    if subjects := [root.cause.subject for root in roots if root.cause.rule == error.cause.rule]:
        return rule.is_per_subject and error.cause.subject not in subjects and len(subjects) < _MOST_SUBJECTS
    if compile_error and rule.follows_compile_error and not _same_source(compile_error, error):
        return False
    return not (roots and rule.follows_any_failure)


def _with_company(root: Conclusion, errors: Sequence[Conclusion]) -> Conclusion:
    noun = root.rule.subject_noun
    subjects = dict.fromkeys(each.cause.subject for each in errors if each.cause.rule == root.cause.rule)
    others = [shortened(subject, 80) for subject in subjects if subject != root.cause.subject]
    if not (noun and others):
        return root
    return _with_note(root, f"So it is with at least {counted(len(others), 'other ' + noun)}: {listed(others, 4)}.")


def _no_cause_shown(failure: Match | None) -> Conclusion:
    note = "What is left is a wrapper's final error. The error itself came earlier, or went to another stream."
    fix = Fix("capture all of the output, and read that", (Snippet("python -m pip install -v . > build.log 2>&1"),))
    cause = Cause("unrecognized-failure", "no cause shown", "the log shows a failure, but not its cause", [fix], [note])
    return Conclusion(
        cause if failure else replace(cause, message="it failed, and shows no error", notes=()), "error", failure
    )


def _distinct(conclusions: Iterable[Conclusion]) -> list[Conclusion]:
    first: dict[str, Conclusion] = {}
    for each in conclusions:
        first.setdefault(each.cause.rule, each)
    return [each for each in first.values() if not each.rule.is_generic]


def _as_harmless(conclusion: Conclusion) -> Conclusion:
    note = "The build went on to succeed: it tried again, or did without this part."
    return replace(_with_note(conclusion, note), severity="note")


def _with_note(conclusion: Conclusion, note: str) -> Conclusion:
    return replace(conclusion, cause=replace(conclusion.cause, notes=(*conclusion.cause.notes, note)))


def _number(conclusion: Conclusion) -> int:
    return conclusion.match.number if conclusion.match else 0


def _is_vague(conclusion: Conclusion) -> bool:
    return conclusion.cause.rule == "unrecognized-failure" and bool(
        conclusion.match and conclusion.match.log_pattern.role == "vague"
    )


def _is_firm_error(conclusion: Conclusion) -> bool:
    return conclusion.severity == "error" and not _is_vague(conclusion)


def _same_source(one: Conclusion, other: Conclusion) -> bool:
    return bool(one.cause.source and other.cause.source and one.cause.source.file == other.cause.source.file)


def _is_probe(conclusion: Conclusion) -> bool:
    return conclusion.match is not None and is_probe(conclusion.match)
