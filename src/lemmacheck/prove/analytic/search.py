"""A best-first search over steps. It keeps its state, so a later turn goes on where the last one stopped.

Goals and steps form an AND/OR graph (Nilsson 1980): one step proves a goal, once all that it needs is proved.
"""

import functools
import heapq
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from lemmacheck.budget import Budget
from lemmacheck.errors import Unsupported
from lemmacheck.prove.analytic import leaves, terms
from lemmacheck.prove.analytic.goals import Goal, IsFalse, Step, Steps
from lemmacheck.prove.analytic.regions import Regions
from lemmacheck.prove.analytic.strategy import FAVOURED, algebraic_plan, tactics_for

# A task waits one rank longer for each doubling of its work past this many steps.
_SLICE = 16
_PATIENCE, _AGING = 40, 0.35
# The favourite task has a head start, and then this share of all the work.
_HEAD_START, _FAVOUR = 30, 0.7
_MOST_GOALS = 4000


@dataclass(eq=False)
class State:
    goal: Goal
    proof: "Attempt | None" = None
    is_false: bool = False
    # What the steps on the way here cost.
    debt: float = math.inf
    wanted_by: list["Attempt"] = field(default_factory=list)
    resting: list["Task"] | None = None

    @property
    def lineage(self) -> Iterator["Attempt"]:
        """The steps by which it was first reached."""
        state = self
        while state.wanted_by:
            yield state.wanted_by[0]
            state = state.wanted_by[0].parent

    @functools.cached_property
    def weight(self) -> float:
        return self.goal.weight


@dataclass(eq=False)
class Attempt:
    parent: State
    step: Step
    needs: list[State]
    conditions: list[State]
    spent: float = 0

    @property
    def open(self) -> list[State]:
        return [state for state in self.conditions + self.needs if not state.proof]

    @property
    def is_hopeless(self) -> bool:
        return any(state.is_false for state in self.conditions + self.needs)


@dataclass(eq=False)
class Task:
    state: State
    steps: Steps
    delay: float
    # The effort that its next piece of work takes in one go.
    effort: float = 0
    spent: float = 0

    @property
    def priority(self) -> float:
        """Lower goes first. A line of argument that has used up much work makes way for the others."""
        choices = [attempt for attempt in self.state.lineage if attempt.step.cost > 0.2]
        aging = _AGING * sum(math.log2(1 + attempt.spent / _PATIENCE) for attempt in choices)
        return self.state.debt + self.state.weight + self.delay + 1.4 * math.log2(1 + self.spent / _SLICE) + aging


class Search:
    def __init__(self, regions: Regions, alternatives: list[Step]) -> None:
        """Tries to carry out any one of the steps."""
        self.regions, self.states = regions, dict[Goal, State]()
        self.agenda: list[tuple[float, int, Task]] = []
        self.counter = itertools.count()
        self.favourite: Task | None = None
        self.spent = 0.0
        self.algebraically = leaves.Algebraically(Budget())
        self.root = State(alternatives[0].needs[0], debt=0)
        for step in alternatives:
            self.attempt(self.root, step)

    def run(self, budget: Budget) -> Attempt | None:
        self.algebraically.budget = budget
        postponed = []
        try:
            while (self.agenda or self.favourite) and not self.root.proof and len(self.states) < _MOST_GOALS:
                self.pay(budget)
                priority, task = self.next_task()
                if not self.is_needed(task.state, set()):
                    task.state.resting = [*(task.state.resting or []), task]
                elif task.priority > priority + 0.2:
                    self.schedule(task)
                elif task.effort > budget.left:
                    postponed.append(task)
                    budget.give_up()
                else:
                    self.advance(task)
        finally:
            budget.table("settled shares")[self] = self.regions.settled
            for task in postponed:
                self.schedule(task)
        if self.root.proof:
            self.regions.unpaid = min(self.regions.unpaid, budget.left)
        self.pay(budget)
        return self.root.proof

    def next_task(self) -> tuple[float, Task]:
        task = self.favourite
        if task and (not self.agenda or task.spent < _HEAD_START + _FAVOUR * self.spent):
            self.favourite = None
            return math.inf, task
        return heapq.heappop(self.agenda)[::2]

    def pay(self, budget: Budget) -> None:
        steps, self.regions.unpaid = self.regions.unpaid, 0.0
        self.spent += steps
        budget.spend(steps)

    def schedule(self, task: Task) -> None:
        if task.delay == FAVOURED and not self.favourite:
            self.favourite = task
        else:
            heapq.heappush(self.agenda, (task.priority, next(self.counter), task))

    def is_needed(self, state: State, seen: set[State]) -> bool:
        if state.proof or state.is_false or state in seen:
            return False
        seen.add(state)
        return state is self.root or any(not a.is_hopeless and self.is_needed(a.parent, seen) for a in state.wanted_by)

    def advance(self, task: Task) -> None:
        before, is_over = self.regions.unpaid, True
        self.regions.unpaid += 0.03
        try:
            if step := next(task.steps):
                # A step that loses nothing makes the alternatives to it pointless for a while.
                task.delay += (0.3 if step.cost > 0 else 2) * self.attempt(task.state, step)
            is_over = False
        except IsFalse:
            self.discard(task.state)
        except (StopIteration, Unsupported):
            pass
        task.spent += self.regions.unpaid - before
        for attempt in task.state.lineage:
            attempt.spent += self.regions.unpaid - before
        if not is_over:
            self.schedule(task)

    def discard(self, state: State) -> None:
        """Gives up a false goal, and each goal that was split into cases of which this is one."""
        if not state.is_false:
            state.is_false = True
            for attempt in state.wanted_by:
                if attempt.step.method == "cases" and state in attempt.needs and attempt.parent is not self.root:
                    self.discard(attempt.parent)

    def attempt(self, parent: State, step: Step) -> bool:
        """Whether the step survives a first look."""
        states = []
        for goal in (*step.needs, *step.conditions):
            states.append(self.state_of(goal, as_given=parent is self.root))
            if states[-1].is_false:
                return False
        self.pursue(Attempt(parent, step, states[: len(step.needs)], states[len(step.needs) :]))
        return True

    def state_of(self, goal: Goal, as_given: bool) -> State:
        if goal in self.states:
            return self.states[goal]
        if step := leaves.evident(goal):
            return self.settled(State(goal), step)
        samples = goal.region.samples
        if samples.refute(goal.node, goal.strict):
            return State(goal, is_false=True)
        simpler = goal._replace(region=goal.region.about(goal.node)) if samples.count else goal
        if not as_given and len(terms.parts(goal.normal)) < 10 + 2 * len(terms.parts(goal.node)):
            simpler = simpler.of(goal.region.primitive(goal.node))
            simpler = simpler._replace(region=goal.region.about(simpler.node)) if samples.count else simpler
        if simpler not in self.states:
            state = self.states[simpler] = State(simpler)
            if step := leaves.evident(simpler) or leaves.plain(simpler):
                self.settled(state, step)
            elif samples.count and not terms.variables(simpler.node):
                state.is_false = True
        return self.states.setdefault(goal, self.states[simpler])

    def settled(self, state: State, step: Step) -> State:
        state.proof = Attempt(state, step, [], [])
        return state

    def pursue(self, attempt: Attempt) -> None:
        """Turns to the easiest goal that is still open, or passes the proof upwards."""
        parent = attempt.parent
        if parent.proof or attempt.is_hopeless:
            return
        if not (remaining := attempt.open):
            parent.proof = attempt
            for waiting in parent.wanted_by:
                self.pursue(waiting)
            return
        state = min(remaining, key=lambda state: state.weight)
        to_come = max(other.weight for other in remaining) - state.weight
        state.wanted_by.append(attempt)
        self.wake(state, parent.debt + attempt.step.cost + 0.7 * to_come)

    def wake(self, state: State, debt: float) -> None:
        is_new, state.debt = state.debt == math.inf, min(state.debt, debt)
        tasks, state.resting = list(self.tasks(state)) if is_new else state.resting or [], None
        for task in tasks:
            self.schedule(task)

    def tasks(self, state: State) -> Iterator[Task]:
        is_given = state.wanted_by[0].parent is self.root
        for tactic, delay in tactics_for(state.goal, is_given):
            yield Task(state, tactic(state.goal), delay)
        # The caller has its own turn with the algebraic provers.
        if not is_given or len(state.wanted_by[0].needs) > 1:
            yield self.algebraic_task(state, *algebraic_plan(state.goal))

    def algebraic_task(self, state: State, delay: float, efforts: tuple[float, ...]) -> Task:
        def steps() -> Steps:
            for effort in efforts:
                task.effort = effort
                yield None
                if not (yield from self.algebraically(state.goal, effort)):
                    return
                task.delay += 1.5

        task = Task(state, steps(), delay)
        return task
