"""From the entries of options to rules. The table's names decide where a text is cut."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from exactlogit.data.options import split_names
from exactlogit.errors import InputError
from exactlogit.problem.rules.across import CoefRule
from exactlogit.problem.rules.arguments import distinct_names
from exactlogit.problem.rules.base import Rule
from exactlogit.problem.rules.coefficients import Bounds, SameSign, Sign
from exactlogit.problem.rules.entries import Entries
from exactlogit.problem.rules.inequality import COEFFICIENT, parse_inequality, term_pattern
from exactlogit.problem.rules.names import EVERY
from exactlogit.problem.rules.selection import Linear, Requires

_FORMS = {
    "at_most": "'2:A,B,C' or (2, ['A', 'B', 'C'])",
    "at_least": "'1:A,B' or (1, ['A', 'B'])",
    "requires": "'A:B', 'A->B' or {'A': 'B'}",
    "sign": "'A:+' or {'A': '+'}, or as '+', '-' or 'same' for all columns",
    "bounds": "'A:LOW:HIGH' or {'A': (low, high)}, or as 'LOW:HIGH' for all columns",
    "linear": "'2*A + B <= 2' or {'terms': {'A': 2, 'B': 1}, 'upper': 2}",
    "coef_rule": "'beta[A] >= beta[B]' or {'terms': {'A': 1, 'B': -1}, 'lower': 0}",
}


class RuleReader:
    def __init__(self, known: Iterable[str]) -> None:
        self._known = set(known)

    @cached_property
    def _term(self) -> re.Pattern[str]:
        return term_pattern(self._known)

    def names(self, entry: Any) -> list[str]:
        """The names in a text like "A,B", or in a collection of such texts."""
        return split_names(distinct_names(entry), self._known)

    def sets(self, option: str, entries: Entries) -> list[list[str]]:
        """A flat list of names is one set. Otherwise each entry is."""
        sets = [self.names(entry) for entry in entries]
        lone = [
            entry
            for entry, names in zip(entries, sets, strict=True)
            if len(names) == 1 and not isinstance(entry, tuple)
        ]
        if len(lone) == len(entries) > 1:
            return [self.names(entries)]
        if lone:
            raise InputError(
                f"The option {option!r} needs sets of variables, but {lone[0]!r} stands alone. "
                "Write a set as 'A,B' or ['A', 'B']."
            )
        return sets

    def counted(self, option: str, entry: Any) -> tuple[Any, list[str]]:
        match entry.split(":", 1) if isinstance(entry, str) else entry:
            case [count, *names] if names:
                return count, self.names(names)
            case {"count": count, "of": names, **others} if not others:
                return count, self.names(names)
        raise _unreadable(option, entry)

    def requirements(self, entry: Any) -> list[Rule]:
        match self._sides(entry) if isinstance(entry, str) else entry:
            case [dependants, needs] if self.names(dependants):
                return [Requires(name, self.names(needs)) for name in self.names(dependants)]
        raise _unreadable("requires", entry)

    def _sides(self, text: str) -> tuple[str, str] | None:
        """Cut at the colon that leaves the fewest unknown names, since names hold colons too."""
        mark = "->" if "->" in text else ":"
        parts = text.split(mark)
        cuts = [(mark.join(parts[:n]), mark.join(parts[n:])) for n in range(1, len(parts))]
        cuts = [cut for cut in cuts if all(map(self.names, cut))]
        unknown = {cut: len(set(self.names(cut)) - self._known) for cut in cuts}
        if len(valid := [cut for cut in cuts if not unknown[cut]]) > 1:
            choices = " or ".join(repr("->".join(cut)) for cut in valid)
            raise InputError(f"The rule requires={text!r} can be read two ways. Write {choices}.")
        return min(cuts, key=unknown.__getitem__, default=None)

    def linear(self, entry: Any) -> list[Linear]:
        rules = self._inequalities("linear", entry)
        if any(self._bare(name) != name for rule in rules for name, _ in rule.terms):
            raise InputError(
                f"The option 'linear' counts selected variables, but {entry!r} is about "
                "coefficients. Give it in the option 'coef_rule'."
            )
        return rules

    def coef_rules(self, entry: Any) -> Iterator[CoefRule]:
        for rule in self._inequalities("coef_rule", entry):
            terms: dict[str, float] = defaultdict(float)
            for name, value in rule.terms:
                terms[self._bare(name)] += value
            yield CoefRule(terms, rule.lower, rule.upper)

    def _bare(self, name: str) -> str:
        """The A of beta[A], beta['A'] or coef[A], unless the table has a column of that name."""
        if name in self._known or not re.fullmatch(COEFFICIENT, name):
            return name
        inner = name[name.index("[") + 1 : -1]
        return inner if inner in self._known else inner.strip(" `'\"")

    def _inequalities(self, option: str, entry: Any) -> list[Linear]:
        match entry:
            case str():
                return parse_inequality(entry, self._term)
            case {"terms": terms, **ends} if ends and ends.keys() <= {"lower", "upper"}:
                return [Linear(terms, entry.get("lower"), entry.get("upper"))]
        raise _unreadable(option, entry)

    def signs(self, entries: Entries) -> Iterator[Rule]:
        for name, sign, but in self._with_exceptions([self._sign(entry) for entry in entries]):
            same = name == EVERY and str(sign).strip().lower() == "same"
            yield SameSign(but=but) if same else Sign(name, sign, but=but)

    def _sign(self, entry: Any) -> tuple[Any, Any]:
        match entry.rsplit(":", 1) if isinstance(entry, str) else entry:
            case [names, sign] if str(entry) not in self._known:
                return names, sign
            case [str(text)] if text.rpartition("=")[0] in self._known:  # as in --trend A=up
                return text.rpartition("=")[::2]
            case [sign] | (int() as sign) if str(entry) not in self._known:
                return EVERY, sign
        raise _unreadable("sign", entry)

    def bounds(self, entries: Entries) -> Iterator[Rule]:
        for name, ends, but in self._with_exceptions([self._range(entry) for entry in entries]):
            yield Bounds(name, *ends, but=but)

    def _range(self, entry: Any) -> tuple[Any, Any]:
        match entry.rsplit(":", 2) if isinstance(entry, str) else entry:
            case [names, lower, upper] | [names, [lower, upper]]:
                return names, (lower, upper)
            case [names, dict(ends)] if ends and ends.keys() <= {"lower", "upper"}:
                return names, (ends.get("lower"), ends.get("upper"))
            case [lower, upper] if isinstance(entry, str) and lower not in self._known:
                return EVERY, (lower, upper)
        raise _unreadable("bounds", entry)

    def _with_exceptions(
        self, pairs: list[tuple[Any, Any]]
    ) -> Iterator[tuple[str, Any, list[str]]]:
        """Each name with its value. A value for all columns spares those that have their own."""
        named = [(name, value) for names, value in pairs for name in self.names(names) or [""]]
        own = [name for name, _ in named if name != EVERY]
        return ((name, value, own if name == EVERY else []) for name, value in named)


def _unreadable(option: str, entry: Any) -> InputError:
    return InputError(
        f"Cannot read {entry!r} in the option {option!r}. Write it as {_FORMS[option]}."
    )
