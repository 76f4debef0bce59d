"""Draws from plain Hypothesis strategies, so that nothing but the seed decides what is drawn."""

import contextlib
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from lemmacheck.errors import ClaimError

_MOST_SHRINKS = 300


class _Enough(BaseException):
    """Ends a run of Hypothesis at once, which would catch an Exception and try to shrink it."""


def hunt(strategies: Mapping[str, Any], fails: Callable[[Mapping[str, Any]], bool], seed: int, examples: int) -> None:
    """Calls `fails` on drawn values and, once it says yes, on simpler and simpler ones."""
    import hypothesis
    from hypothesis import strategies as st

    shrinks, escaped = 0, list[Exception]()

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=examples,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
        backend="hypothesis",
        database=None,
        deadline=None,
        derandomize=False,
        print_blob=False,
        report_multiple_bugs=False,
    )
    @hypothesis.given(st.tuples(*strategies.values()))
    def holds(values: tuple[Any, ...]) -> None:
        nonlocal shrinks
        if shrinks > _MOST_SHRINKS:
            raise _Enough
        try:
            failed = fails(dict(zip(strategies, values, strict=True)))
        except Exception as error:
            escaped.append(error)
            raise _Enough from None
        shrinks += bool(failed or shrinks)
        if failed:
            raise AssertionError

    quiet = (_Enough, AssertionError, hypothesis.errors.Flaky, hypothesis.errors.Unsatisfiable)
    with isolated():
        try:
            with contextlib.suppress(*quiet):
                holds()
        except Exception as error:
            raise ClaimError(f"a strategy raised {type(error).__name__}: {error}", "Mend its arguments.") from None
    if escaped:
        raise escaped[0]


@contextlib.contextmanager
def isolated() -> Iterator[None]:
    """Hypothesis mixes the constants of every local module into its draws, and has no setting to stop that."""
    from hypothesis import configuration

    with tempfile.TemporaryDirectory() as home, warnings.catch_warnings(action="ignore"), _no_local_constants():
        configuration.set_hypothesis_home_dir(home)
        try:
            yield
        finally:
            configuration.set_hypothesis_home_dir(None)


def _no_local_constants() -> contextlib.AbstractContextManager[Any]:
    """This reaches into Hypothesis. In a release that lacks these names, its draws are used as they come."""
    from unittest import mock

    try:
        from hypothesis.internal.conjecture import providers

        providers.CONSTANTS_CACHE.cache.clear()
        return mock.patch.object(providers, "_get_local_constants", providers.Constants, create=True)
    except (ImportError, AttributeError):
        return contextlib.nullcontext()
