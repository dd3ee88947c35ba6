"""Rules as keywords, TOML keys and flags."""

from collections.abc import Collection, Iterator
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from exactlogit.data.dataset import Dataset
from exactlogit.problem.rules import entries
from exactlogit.problem.rules.base import Rule
from exactlogit.problem.rules.names import spelled
from exactlogit.runtime.optionset import Flag, OptionSet

_Many = Annotated[tuple[Any, ...], BeforeValidator(entries.one_or_many)]
_Sets = Annotated[tuple[Any, ...], BeforeValidator(entries.name_sets), Flag("A,B")]
_Counted = Annotated[tuple[Any, ...], BeforeValidator(entries.counted_sets), Flag("M:A,B,C")]


class RuleOptions(OptionSet):
    include: Annotated[_Many, Flag("A")] = Field(
        (), description="Force these variables in. They count towards k."
    )
    exclude: Annotated[_Many, Flag("A")] = Field((), description="Keep these variables out.")
    together: _Sets = Field((), description="These variables all enter, or none does.")
    at_most_one: _Sets = Field((), description="At most one of these variables enters.")
    at_most: _Counted = Field((), description="At most M of these variables enter.")
    at_least: _Counted = Field((), description="At least M of these variables enter.")
    requires: Annotated[tuple[Any, ...], BeforeValidator(entries.requirements), Flag("A:B")] = (
        Field((), description="A enters only if B does.")
    )
    max_correlation: Annotated[float | None, Flag("R")] = Field(
        None,
        ge=0,
        le=1,
        description="No two selected numeric variables have an absolute correlation above R.",
    )
    max_vif: Annotated[float | None, Flag("V")] = Field(
        None, ge=1, description="No selected variable has a variance inflation factor above V."
    )
    max_p: Annotated[float | None, Flag("P")] = Field(
        None, gt=0, le=1, description="Every selected variable has a Wald p-value of at most P."
    )
    min_size: Annotated[int | None, Flag("N")] = Field(
        None, ge=0, description="Select at least this many variables."
    )
    cost: Annotated[dict[str, Any], BeforeValidator(entries.values_by_name), Flag("A=COST")] = (
        Field({}, description="What a variable costs. The others cost what '*' does, or nothing.")
    )
    budget: Annotated[float | None, Flag("TOTAL")] = Field(
        None, ge=0, description="The most that the selected variables may cost together."
    )
    linear: Annotated[_Many, Flag("TEXT")] = Field(
        (), description="A rule like '2*A + B <= 2', where a name is 1 if selected and else 0."
    )
    sign: Annotated[tuple[Any, ...], BeforeValidator(entries.by_name), Flag("A:+")] = Field(
        (), description="A coefficient's sign, + or -. For all columns, just +, - or same."
    )
    bounds: Annotated[tuple[Any, ...], BeforeValidator(entries.ranges), Flag("A:LOW:HIGH")] = Field(
        (), description="A coefficient's range, if selected. For all columns, just LOW:HIGH."
    )
    coef_rule: Annotated[_Many, Flag("TEXT")] = Field(
        (), description="A rule like 'beta[A] >= beta[B]'. A variable left out has beta 0."
    )
    rules: Annotated[tuple[Rule, ...], BeforeValidator(entries.one_or_many), Flag(hidden=True)] = (
        Field((), description="Rule objects.")
    )

    @model_validator(mode="after")
    def _costs_have_a_budget(self) -> Self:
        if bool(self.cost) != (self.budget is not None):
            raise ValueError("Give the options 'cost' and 'budget' together")
        return self

    def rules_for(self, dataset: Dataset) -> tuple[Rule, ...]:
        """Every rule that these options state, and those that the dataset's terms imply."""
        implied = any(
            v.requires or v.builds_on or v.replaces or v.binning for v in dataset.variables
        )
        if not (self._states_rules() or implied):
            return ()  # which spares most runs the imports below
        from exactlogit.problem.rules.coefficients import require_known_event
        from exactlogit.problem.rules.evidence import evidence_rules

        known = [*dataset.names, *dataset.column_names, *dataset.readers]
        rules = (*self._stated(known), *_implied(dataset), *self.rules)
        require_known_event(dataset, rules)
        return (*rules, *evidence_rules(dataset, rules))

    def named_in_rules(self, known: Collection[str]) -> set[str]:
        """Which of these variables some rule names. It is asked before there is a dataset."""
        if not self._states_rules():
            return set()
        rules = (*self._stated(known), *self.rules)
        texts = {text for rule in rules for text in _texts_in(tuple(vars(rule).values()))}
        names = set(known)
        return names.intersection(spelled(text, names) for text in texts)

    @property
    def limits_p_values(self) -> bool:
        if not self.rules:
            return self.max_p is not None
        from exactlogit.problem.rules.fitted import MaxP

        return self.max_p is not None or any(isinstance(rule, MaxP) for rule in self.rules)

    def _states_rules(self) -> bool:
        return any(getattr(self, name) not in (None, (), {}) for name in RuleOptions.model_fields)

    def _stated(self, known: Collection[str]) -> Iterator[Rule]:
        from exactlogit.problem.rules import selection
        from exactlogit.problem.rules.correlation import MaxCorrelation
        from exactlogit.problem.rules.fitted import MaxP, MaxVIF
        from exactlogit.problem.rules.reader import RuleReader

        read = RuleReader(known)
        yield from map(selection.Include, read.names(self.include))
        yield from map(selection.Exclude, read.names(self.exclude))
        yield from map(selection.Together, read.sets("together", self.together))
        yield from map(selection.AtMostOne, read.sets("at_most_one", self.at_most_one))
        yield from (selection.AtMost(*read.counted("at_most", entry)) for entry in self.at_most)
        yield from (selection.AtLeast(*read.counted("at_least", entry)) for entry in self.at_least)
        yield from (rule for entry in self.requires for rule in read.requirements(entry))
        yield from (rule for entry in self.linear for rule in read.linear(entry))
        yield from read.signs(self.sign)
        yield from read.bounds(self.bounds)
        yield from (rule for entry in self.coef_rule for rule in read.coef_rules(entry))
        if self.max_correlation is not None:
            yield MaxCorrelation(self.max_correlation)
        if self.max_vif is not None:
            yield MaxVIF(self.max_vif)
        if self.max_p is not None:
            yield MaxP(self.max_p)
        if self.min_size:
            yield selection.MinSize(self.min_size)
        if self.budget is not None:
            costs = {name: cost for key, cost in self.cost.items() for name in read.names(key)}
            yield selection.Budget(costs, self.budget)


def _implied(dataset: Dataset) -> Iterator[Rule]:
    from exactlogit.problem.rules.selection import Hierarchy, Replaces, Requires

    for variable in dataset.variables:
        if variable.requires:
            yield Hierarchy(variable.name, variable.requires)
        if variable.builds_on:
            yield Requires(variable.name, variable.builds_on)
        yield from (Replaces(variable.name, other) for other in variable.replaces)


def _texts_in(given: Any) -> Iterator[str]:
    if isinstance(given, str):
        yield given
    elif isinstance(given, tuple | list | set | frozenset | dict):
        for item in given:
            yield from _texts_in(item)
