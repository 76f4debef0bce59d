"""The pytest plugin: each claim under properties/ is one test. The engine is imported only if there are claims."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from lemmacheck.claims.files import is_claim_file

if TYPE_CHECKING:
    from lemmacheck.claims.claim import Claim
    from lemmacheck.engine.checking import Result
    from lemmacheck.engine.settings import Settings
    from lemmacheck.errors import ClaimError

_RESULTS = pytest.StashKey["dict[Claim, Result]"]()


class Hooks:
    @pytest.hookspec
    def pytest_lemmacheck_profiles(self) -> dict[str, dict[str, Any]] | None:
        """Named settings for --lemma-profile, such as {"quick": {"effort": 0.25}}."""


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(Hooks)


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("lemmacheck").addoption
    add("--lemma-profile", metavar="NAME", help="settings that conftest.py names in pytest_lemmacheck_profiles")
    add("--lemma-seconds", type=float, metavar="S", help="time for each claim (default: a fixed count of steps)")
    add("--lemma-effort", type=float, metavar="X", help="multiply that count of steps by X")
    add("--lemma-seed", type=int, metavar="N", help="the seed of the search")
    add("--lemma-fresh", action="store_true", default=None, help="ignore stored witnesses")
    add("--lemma-save", action="store_true", default=None, help="write new witnesses to counterexamples/")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> "ClaimFile | None":
    root = parent.config.rootpath
    folders = (root.name, *file_path.relative_to(root).parts) if file_path.is_relative_to(root) else file_path.parts
    # A test module may use the decorator too, and is not a claim file for being named on the command line.
    wanted = "properties" in folders or (parent.session.isinitpath(file_path) and not file_path.match("test_*.py"))
    return ClaimFile.from_parent(parent, path=file_path) if wanted and is_claim_file(file_path) else None


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """Annotations travel on the reports, so that they also arrive from the workers of pytest-xdist."""
    if os.environ.get("GITHUB_ACTIONS") == "true":
        for report in terminalreporter.stats.get("failed", []):
            if annotation := dict(getattr(report, "user_properties", [])).get("annotation"):
                terminalreporter.write_line(annotation)


def _settings(config: pytest.Config) -> "Settings":
    from lemmacheck.engine.settings import Settings

    profiles = {name: p for found in config.hook.pytest_lemmacheck_profiles() for name, p in found.items()}
    if (name := config.getoption("lemma_profile")) and name not in profiles:
        raise pytest.UsageError(f"no profile is named {name}; conftest.py has {', '.join(profiles) or 'none'}")
    given = {key: config.getoption(f"lemma_{key}") for key in ("seconds", "effort", "seed", "fresh", "save")}
    return Settings(**profiles.get(name or "default", {}) | {k: v for k, v in given.items() if v is not None})


class ClaimFile(pytest.File):
    def collect(self) -> Iterator["ClaimItem"]:
        from lemmacheck.claims.claim import Claim
        from lemmacheck.claims.description import plain
        from lemmacheck.claims.load import load
        from lemmacheck.limits import deep_recursion

        settings = _settings(self.config)
        with deep_recursion():
            entries = load([self.path])
        for entry in entries:
            name = entry.id if isinstance(entry, Claim) else entry.claim or self.path.name
            yield ClaimItem.from_parent(self, name=plain(name), entry=entry, settings=settings)


class ClaimItem(pytest.Item):
    def __init__(self, *, entry: "Claim | ClaimError", settings: "Settings", **arguments: Any) -> None:
        super().__init__(**arguments)
        self.entry, self.settings = entry, settings

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, (self.entry.line or 1) - 1, f"claim {self.name}"

    def runtest(self) -> None:
        from lemmacheck.claims import description
        from lemmacheck.output import terminal

        result, note = self.result(), getattr(self.entry, "note", "")
        if verdict := result.verdict:
            self.user_properties += [("verdict", verdict.kind), ("method", description.plain(verdict.method))]
        if result.error:
            self.user_properties.append(("annotation", terminal.error_annotation(result.error)))
            pytest.fail(terminal.error_text(result.error), pytrace=False)
        if not verdict:
            pytest.fail(f"lemmacheck has a fault; please report it with the claim.\n{result.fault}", pytrace=False)
        if not verdict.as_expected:
            self.user_properties.append(("annotation", terminal.failure_annotation(verdict, self.settings)))
            lines = description.describe(verdict, note=note), terminal.whereabouts(verdict, self.settings)
            pytest.fail("\n".join(lines), pytrace=False)

    def result(self) -> "Result":
        from lemmacheck.claims.claim import Claim
        from lemmacheck.engine.checking import Result
        from lemmacheck.engine.running import preload, run_claims

        if not isinstance(self.entry, Claim):
            return Result(error=self.entry)
        known = self.config.stash.setdefault(_RESULTS, {})
        if len(known) > 2:
            preload()
        ((_, result),) = run_claims([self.entry], self.settings, known=known)
        return result
