"""The pytest plugin: each claim under properties/ is one test. The engine is imported only if there are claims."""

import fnmatch
import os
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from lemmacheck.claims import files
from lemmacheck.errors import ClaimError, plain

if TYPE_CHECKING:
    from lemmacheck.claims.claim import Claim
    from lemmacheck.engine.checking import Result
    from lemmacheck.engine.settings import Settings

_RESULTS = pytest.StashKey["dict[Claim, Result]"]()
_SURVEYS = pytest.StashKey[dict[Path, files.Survey]]()
_LOADED = pytest.StashKey["dict[Path, list[Claim | ClaimError]]"]()
_ELSEWHERE = pytest.StashKey[list[Path]]()
_NOTICES = pytest.StashKey[list[str]]()
_MOST_NAMED = 3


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


def pytest_configure(config: pytest.Config) -> None:
    config.stash[_SURVEYS], config.stash[_LOADED], config.stash[_ELSEWHERE], config.stash[_NOTICES] = {}, {}, [], []


def _survey_around(path: Path, config: pytest.Config) -> files.Survey | None:
    """Of the properties/ that holds the path, or of the project if that lies inside one."""
    if not (suite := files.suite_of(path)):
        return None
    if config.rootpath.is_relative_to(suite) and path.is_relative_to(config.rootpath):
        suite = config.rootpath
    if suite not in (surveys := config.stash[_SURVEYS]):
        surveys[suite] = files.survey(suite)
    return surveys[suite]


@pytest.hookimpl(tryfirst=True)
def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    if os.path.exists(collection_path / files.OWN_SOURCE):
        return True
    # pytest stays out of folders such as dist and build, which here may be about distributions.
    if any(fnmatch.fnmatch(collection_path.name, pattern) for pattern in config.getini("norecursedirs")):
        found = _survey_around(collection_path, config)
        ignored = [Path(os.path.abspath(path)) for path in config.getoption("ignore") or []]
        if found and collection_path not in ignored and any(collection_path in f.parents for f in found.paths):
            return False
    return None


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> "ClaimFile | None":
    found = _survey_around(file_path, parent.config)
    if found and file_path in found.paths:
        errors = [error for error in found.errors if error.file == files.shown(file_path)]
        return ClaimFile.from_parent(parent, path=file_path, errors=errors)
    is_named = parent.session.isinitpath(file_path)
    # A test module may use the decorator too, and is not a claim file for being named on the command line.
    is_candidate = file_path.suffix.lower() == ".toml" or (is_named and file_path.suffix == ".py")
    if not is_candidate or file_path.match("test_*.py") or files.resemblance(file_path) != "certain":
        return None
    if is_named:
        return ClaimFile.from_parent(parent, path=file_path, errors=[])
    if not found and not {"test", "tests"} & set(Path(files.shown(file_path)).parts):
        parent.config.stash[_ELSEWHERE].append(file_path)
    return None


def pytest_collection_finish(session: pytest.Session) -> None:
    config = session.config
    config.stash[_NOTICES] = notices = list(_passed_over(config))
    getattr(config, "workeroutput", {})["lemmacheck"] = notices


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    """With pytest-xdist only the workers collect."""
    node.config.stash[_NOTICES] += getattr(node, "workeroutput", {}).get("lemmacheck", [])


def _passed_over(config: pytest.Config) -> Iterator[str]:
    loaded, missed = config.stash[_LOADED], list(config.stash[_ELSEWHERE])
    if config.args_source != pytest.Config.ArgsSource.ARGS:
        suite = files.suite_for(config.invocation_params.dir)
        found = suite and _survey_around(suite, config)
        missed += [f for f in sorted(found.paths) if f not in loaded and suite in f.parents] if suite and found else []
    if missed:
        named = ", ".join(map(files.shown, missed[:_MOST_NAMED]))
        more = f" and {len(missed) - _MOST_NAMED} more files" if len(missed) > _MOST_NAMED else ""
        yield f"This run did not collect the claims in {named}{more}. Name them to have them checked."
    if loaded:
        from lemmacheck.claims.orphans import orphans

        surveys = {suite: found for suite, found in config.stash[_SURVEYS].items() if found.files}
        yield from (notice for found in surveys.values() for notice in found.notices)
        for error in orphans(surveys, [entry for entries in loaded.values() for entry in entries]):
            yield error.in_one_line()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, Any]:
    """Annotations travel on the reports, so that they also arrive from the workers of pytest-xdist."""
    report = yield
    if isinstance(item, ClaimItem):
        report.lemmacheck_annotation = item.annotation
    return report


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    for notice in dict.fromkeys(config.stash[_NOTICES]):
        terminalreporter.write_line(f"lemmacheck: {plain(notice)}", yellow=True)
    if os.environ.get("GITHUB_ACTIONS") == "true":
        for report in terminalreporter.stats.get("failed", []):
            if annotation := getattr(report, "lemmacheck_annotation", ""):
                terminalreporter.write_line(annotation)


def _settings(config: pytest.Config) -> "Settings":
    from lemmacheck.engine.settings import Settings

    profiles = {name: p for found in config.hook.pytest_lemmacheck_profiles() for name, p in found.items()}
    if (name := config.getoption("lemma_profile")) and name not in profiles:
        raise pytest.UsageError(f"no profile is named {name}; conftest.py has {', '.join(profiles) or 'none'}")
    given = {key: config.getoption(f"lemma_{key}") for key in ("seconds", "effort", "seed", "fresh", "save")}
    return Settings(**profiles.get(name or "default", {}) | {k: v for k, v in given.items() if v is not None})


def _junit_family(config: pytest.Config) -> str:
    return config.getini("junit_family") if config.pluginmanager.has_plugin("junitxml") else ""


class ClaimFile(pytest.File):
    def __init__(self, *, errors: "list[ClaimError]", **arguments: Any) -> None:
        super().__init__(**arguments)
        self.errors = errors

    def collect(self) -> Iterator["ClaimItem"]:
        from lemmacheck.claims.claim import Claim
        from lemmacheck.claims.load import load
        from lemmacheck.limits import deep_recursion

        settings = _settings(self.config)
        with deep_recursion():
            entries: list[Claim | ClaimError] = [*self.errors] if self.errors else load([self.path])
        self.config.stash[_LOADED][self.path] = entries
        for entry in entries:
            name = entry.id if isinstance(entry, Claim) else entry.claim or self.path.name
            yield ClaimItem.from_parent(self, name=plain(name), entry=entry, settings=settings)


class ClaimItem(pytest.Item):
    def __init__(self, *, entry: "Claim | ClaimError", settings: "Settings", **arguments: Any) -> None:
        super().__init__(**arguments)
        self.entry, self.settings, self.annotation = entry, settings, ""

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, (self.entry.line or 1) - 1, f"claim {self.name}"

    def runtest(self) -> None:
        from lemmacheck.claims import description
        from lemmacheck.output import terminal

        result, note = self.result(), getattr(self.entry, "note", "")
        # The default JUnit schema allows a test case no properties.
        if (verdict := result.verdict) and _junit_family(self.config) in ("legacy", "xunit1"):
            self.user_properties += [("verdict", verdict.kind), ("method", description.plain(verdict.method))]
        if result.error:
            self.annotation = terminal.error_annotation(result.error)
            pytest.fail(terminal.error_text(result.error), pytrace=False)
        if not verdict:
            pytest.fail(f"lemmacheck has a fault; please report it with the claim.\n{result.fault}", pytrace=False)
        if not verdict.as_expected:
            self.annotation = terminal.failure_annotation(verdict, self.settings)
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
