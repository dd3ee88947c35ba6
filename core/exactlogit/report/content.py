"""A result in words and formatted numbers, which the summary and the report both lay out."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from exactlogit.analysis.fitted import FittedModel
from exactlogit.analysis.inference import ChiSquare, Coefficient, Withheld
from exactlogit.deploy.model import event_phrase
from exactlogit.errors import listed
from exactlogit.problem.criteria import label
from exactlogit.solve.surrogate import Surrogate

MOST_RUNNERS_UP = 25
SMALLEST_P = 1e-4

MEANINGS = {
    "optimal": "proven best",
    "gap_reached": "within the gap asked for, not proven best",
    "time_limit": "stopped at the time limit, not proven best",
    "node_limit": "stopped at the node limit, not proven best",
    "interrupted": "stopped by the user, not proven best",
    "approximate": "the solver finished, but its bound does not prove this model best",
}
REASONS = {
    Withheld.SEPARATED: "No standard error for {}: under separation there is no finite estimate.",
    Withheld.DEPENDENT: "No standard error for {}: the columns are linearly dependent, so other "
    "values would fit as well.",
    Withheld.AT_BOUND: "No standard error for {}: a rule's bound holds the estimate. The other "
    "standard errors take it as fixed, and the likelihood-ratio test does not apply.",
    Withheld.RIDGE: "No standard errors or tests: the ridge biases the coefficients towards 0.",
    Withheld.NO_TIME: "No standard errors or tests: the run was stopped before them. In Python, "
    "result.inference computes them.",
}
OPTIMISTIC = "P-values and intervals are optimistic, because the same rows chose the variables."
PURE_REFERENCE = (
    "If {} is a rare level with one outcome, no other level can be compared with it. Choose a "
    "common one with the option `reference`."
)
OFFER_FIRTH = "For finite estimates, refit with Firth's penalty: --firth, or result.firth."
ROUGH = "Under separation, these Wald tests and intervals are rough."
ABOUT_FIRTH = (
    "The proof and the measures of fit are those of the first fit, not of this refit. Under "
    "separation, these Wald tests and intervals are rough. --firth --save writes these "
    "coefficients."
)


class Grid(NamedTuple):
    """A table of texts. The columns in `text` hold words, and the others numbers."""

    header: list[str]
    rows: list[list[str]]
    text: tuple[int, ...] = (0,)


class Section(NamedTuple):
    title: str
    grid: Grid
    remarks: list[str]


def goal(result: FittedModel) -> str:
    problem = result.problem
    size = "" if problem.k is None else f" of at most {problem.k}"
    by = f" by {label(problem.criterion)}" if problem.criterion else ""
    doubt = "" if result.status == "optimal" else " (not proven)"
    return (
        f"Best subset{size}{by}{doubt}: {len(result.selected)} of "
        f"{len(problem.dataset.variables)} variables, on {len(problem.dataset.y):,} rows"
    )


def event(result: FittedModel) -> str:
    data = result.problem.dataset
    share = data.weights @ data.y / data.weights.sum()
    rows = "rows" if (data.weights == 1).all() else "weight"
    return (
        f"The event is {event_phrase(data.encoder, data.event)} ({share:.1%} of the {rows}). "
        "The model gives its probability."
    )


def measure(result: FittedModel) -> str:
    """What the objective is."""
    problem = result.problem
    return (label(problem.criterion or "") or "-logL") + (" with ridge" if problem.ridge else "")


def proof_facts(result: FittedModel) -> dict[str, str]:
    run = result.run
    counts = {"nodes": run.nodes, "fits": run.fits}
    work = "".join(f", {count:,} {name}" for name, count in counts.items() if count is not None)
    return {
        "status": f"{result.status} ({MEANINGS[result.status]})",
        "objective": f"{result.objective:.4f} ({measure(result)})",
        "bound": f"{result.bound:.4f} (gap {result.gap:.2%})",
        "run": f"{run.seconds:.3f} s, {run.formulation} on {run.backend}{work}",
        **({"presolve": str(result.presolve)} if result.presolve else {}),
        **({"surrogate": _surrogate(result.surrogate)} if result.surrogate else {}),
    }


def fit_facts(result: FittedModel) -> dict[str, str]:
    inference = result.timely_inference
    metrics, ratio = inference.metrics, inference.likelihood_ratio
    return {
        "logL": f"{result.loglik:.4f} (null model {inference.null_loglik:.4f})",
        **({"likelihood ratio": _test(ratio)} if ratio else {}),
        "criteria": f"AIC {inference.aic:.4f}, BIC {inference.bic:.4f}",
        "ranking": f"AUC {metrics.auc:.4f}, Gini {metrics.gini:.4f}, KS {metrics.ks:.4f}",
        "errors": f"accuracy {metrics.accuracy:.2%} at 0.5, Brier score {metrics.brier:.4f}",
    }


def coefficients(result: FittedModel) -> Section:
    entries, title = result.timely_inference.coefficients.values(), "Coefficients"
    remarks = [*_references(result), *_caveats(entries)]
    if result.estimated_by == "firth":
        title += " (Firth's, since the classes are separated)"
        remarks.append(ROUGH)
    elif any(entry.withheld is Withheld.SEPARATED for entry in entries):
        remarks.append(OFFER_FIRTH)
    return Section(title, _coefficient_grid(entries), remarks)


def firth_refit(result: FittedModel) -> Section:
    entries = result.firth.coefficients.values()
    title = f"Firth refit of the same variables (logL {result.firth.loglik:.4f})"
    return Section(title, _coefficient_grid(entries), [*_caveats(entries), ABOUT_FIRTH])


def joint_tests(result: FittedModel) -> Section | None:
    tests = result.timely_inference.wald_tests
    rows = [[name, f"{t.statistic:.2f}", str(t.df), _p(t.p_value)] for name, t in tests.items()]
    grid = Grid(["", "chi-square", "df", "p"], rows)
    return Section("Wald tests of whole variables", grid, []) if rows else None


def runners_up(result: FittedModel) -> Section | None:
    if result.ranking is None:
        return None
    rows = [
        [
            str(place),
            f"{model.objective:.4f}",
            f"{model.weight:.3f}",
            "yes" if model.proven else "no",
            _changes(result.selected, model.selected),
        ]
        for place, model in enumerate(result.top[:MOST_RUNNERS_UP], 1)
    ]
    header = ["rank", measure(result), "Akaike weight", "proven", "change from the best"]
    shares = ", ".join(f"{name} {share:.0%}" for name, share in result.ranking.shares.items())
    remarks = [f"Each variable's share of the weight in this list: {shares}."] if shares else []
    if rest := len(result.top) - len(rows):
        remarks.insert(0, f"{rest:,} more are in --json, and in result.top.")
    return Section("Runners-up", Grid(header, rows, text=(3, 4)), remarks)


def _changes(best: list[str], other: list[str]) -> str:
    added = [f"+{name}" for name in other if name not in best]
    return ", ".join([*added, *(f"-{name}" for name in best if name not in other)])


def _coefficient_grid(entries: Iterable[Coefficient]) -> Grid:
    """Columns in which everything is withheld are left out."""
    rows = [_cells(entry, slope=place > 0) for place, entry in enumerate(entries)]
    header = [name for name in rows[0] if any(row[name] for row in rows)]
    return Grid(header, [[row[name] for name in header] for row in rows])


def _cells(entry: Coefficient, slope: bool) -> Mapping[str, str]:
    ratio, ends = entry.odds_ratio, entry.odds_ratio_interval
    # An odds ratio per dollar is close to 1, and needs more digits to show an effect.
    effect = max(abs(entry.estimate), entry.std_error or 0) or 1
    digits = min(max(2 - math.floor(math.log10(effect)), 4), 12)
    return {
        "": entry.name,
        "coefficient": f"{entry.estimate:.6g}",
        "std. error": str(entry.withheld or f"{entry.std_error:.4g}"),
        "z": "" if entry.z is None else f"{entry.z:.2f}",
        "p": "" if entry.p_value is None else _p(entry.p_value),
        "odds ratio": _ratio(ratio, digits) if slope and ratio is not None else "",
        "95% interval": " to ".join(_ratio(end, digits) for end in ends) if slope and ends else "",
        "VIF": "" if entry.vif is None else f"{entry.vif:{'.2f' if entry.vif < 1e4 else '.1e'}}",
    }


def _ratio(value: float, digits: int) -> str:
    return f"{value:#.{digits}g}".rstrip(".")


def _references(result: FittedModel) -> list[str]:
    variables = (v for v in result.problem.dataset.variables if v.name in result.selected)
    levels = {f"{v.name}[{v.reference}]": v for v in variables if v.reference is not None}
    remarks = [f"Reference levels: {', '.join(levels)}."] if levels else []
    pure = [name for name, v in levels.items() if set(v.columns) <= set(result.separating)]
    return remarks + [PURE_REFERENCE.format(n) for n in pure if len(levels[n].columns) > 1]


def _caveats(entries: Iterable[Coefficient]) -> list[str]:
    names: dict[Withheld | None, list[str]] = {}
    for entry in entries:
        names.setdefault(entry.withheld, []).append(entry.name)
    reasons = [REASONS[why].format(listed(names[why])) for why in REASONS if why in names]
    return reasons if names.keys() & {Withheld.RIDGE, Withheld.NO_TIME} else [*reasons, OPTIMISTIC]


def _test(test: ChiSquare) -> str:
    p = _p(test.p_value)
    relation = p.replace("<", "< ") if p.startswith("<") else f"= {p}"
    return f"chi-square {test.statistic:.2f} on {test.df} df, p {relation}"


def _p(value: float) -> str:
    return f"<{SMALLEST_P}" if value < SMALLEST_P else f"{value:.4f}"


def _surrogate(surrogate: Surrogate) -> str:
    facts = {
        "objective": surrogate.objective,
        "bound": surrogate.bound,
        "distance from refit": surrogate.distance,
    }
    known = (f"{name} {value:.4f}" for name, value in facts.items() if value is not None)
    return ", ".join([surrogate.status, *known])
