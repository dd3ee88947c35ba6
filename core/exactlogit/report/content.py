"""A result in words and formatted numbers, which the summary and the report both lay out."""

import math
from collections.abc import Iterable, Mapping

from exactlogit.analysis.evaluation import Measures
from exactlogit.analysis.fitted import FittedModel
from exactlogit.analysis.inference import ChiSquare, Coefficient, Withheld
from exactlogit.analysis.shippable import Shippable
from exactlogit.deploy.model import event_phrase
from exactlogit.errors import listed
from exactlogit.problem.criteria import label
from exactlogit.report.evaluation import measures_section
from exactlogit.report.layout import Grid, Section
from exactlogit.report.variables import unit_steps
from exactlogit.solve.outcome import Outcome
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
    Withheld.SHRUNK: "No standard errors or tests: the coefficients were shrunk on purpose.",
    Withheld.ONE_GROUP: "No standard errors or tests: they need more groups than these rows have.",
    Withheld.NO_TIME: "No standard errors or tests: the run was stopped before them. In Python, "
    "result.inference computes them.",
}
OPTIMISTIC = "P-values and intervals are optimistic, because the same rows chose the variables."
PURE_REFERENCE = (
    "If {} is a rare level with one outcome, no other level can be compared with it. Choose a "
    "common one with the option `reference`."
)
OFFER_FIRTH = "For finite estimates, refit with Firth's penalty: --firth, or result.firth."
ROUGH = "Under separation, Wald tests and intervals are rough. --firth gives profile ones."
PROFILED = "The slopes' p-values and intervals come from the profile of the penalised likelihood."
ROBUST = "The standard errors are robust: they allow for {}."
HONEST = (
    "These rows had no part in choosing the variables, so these p-values and intervals hold after "
    "selection. They are for reading: the model keeps its own coefficients."
)
ABOUT_GVIF = "The VIF of each of these variables is the generalised one, GVIF^(1/df)."
ABOUT_FIRTH = (
    "The proof and the measures of fit are those of the first fit, not of this refit. "
    "--firth --save writes these coefficients."
)

Units = Mapping[str, float | None]  # by column, the change that its odds ratio is for


def goal(result: FittedModel) -> str:
    problem = result.problem
    size = "" if problem.k is None else f" of at most {problem.k}"
    by = f" by {label(problem.criterion)}" if problem.criterion else ""
    doubt = "" if result.status == "optimal" else " (not proven)"
    return (
        f"Best subset{size}{by}{doubt}: {len(result.selected)} of "
        f"{len(problem.dataset.variables)} variables, on {len(problem.dataset.y):,} rows"
    )


def event_name(result: Outcome) -> str:
    return event_phrase(result.problem.dataset.encoder, result.event)


def event(result: Outcome) -> str:
    data = result.problem.dataset
    share = data.weights @ data.y / data.weights.sum()
    rows = "rows" if (data.weights == 1).all() else "weight"
    return (
        f"The event is {event_name(result)} ({share:.1%} of the {rows}). "
        "The model gives its probability."
    )


def measure(result: Outcome) -> str:
    """What the objective is."""
    problem = result.problem
    return (label(problem.criterion or "") or "-logL") + (" with ridge" if problem.ridge else "")


def proof_facts(result: Outcome) -> dict[str, str]:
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


def likelihood_facts(result: FittedModel) -> dict[str, str]:
    inference = result.timely_inference
    ratio = inference.likelihood_ratio
    return {
        "logL": f"{result.loglik:.4f} (null model {inference.null_loglik:.4f})",
        **({"likelihood ratio": _test(ratio)} if ratio else {}),
        "criteria": f"AIC {inference.aic:.4f}, BIC {inference.bic:.4f}",
    }


def fit_facts(result: FittedModel) -> dict[str, str]:
    metrics = result.timely_inference.metrics
    return likelihood_facts(result) | {
        "ranking": f"AUC {metrics.auc:.4f}, Gini {metrics.gini:.4f}, KS {metrics.ks:.4f}",
        "errors": f"accuracy {metrics.accuracy:.2%} at 0.5, Brier score {metrics.brier:.4f}",
    }


def headline(result: FittedModel) -> str:
    """The most honest AUC that is known."""
    training = f"{result.on_training.auc:.3f} on the training rows"
    corrected = result.validation and result.validation.corrected.auc
    others = [] if corrected is None else [f"{corrected:.3f} once corrected for optimism"]
    if held := result.held_out:
        ends = " ({:.3f} to {:.3f})".format(*held.auc_interval) if held.auc_interval else ""
        others.insert(0, f"{held.auc:.3f}{ends} on {held.rows:,} held-out rows")
    if not others:
        return f"The AUC is {training}, which flatter the model. No other rows have tested it."
    return f"The AUC is {' and '.join(others)}, against {training}."


def measured(result: Shippable) -> dict[str, Measures]:
    return {"training": result.on_training} | (
        {"held out": result.held_out} if result.held_out else {}
    )


def held_out_measures(result: Shippable) -> Section | None:
    if result.test is None:
        return None
    return measures_section(measured(result), f"On the held-out rows, {result.test.source}")


def held_out_notes(result: Shippable) -> list[str]:
    return [
        f"In the held-out rows: {n}" for n in (result.held_out.notes if result.held_out else ())
    ]


def coefficients(result: FittedModel, steps: Units | None = None) -> Section:
    entries, title = result.timely_inference.coefficients.values(), "Coefficients"
    remarks = [*_references(result), *_caveats(result, OPTIMISTIC)]
    if result.shrinkage is not None:
        title += f" (shrunk by a factor of {result.shrinkage:.4f})"
    elif result.estimated_by == "firth":
        title += (
            " (Firth's, since the classes are separated)" if result.separating else " (Firth's)"
        )
    elif any(entry.withheld is Withheld.SEPARATED for entry in entries):
        remarks.append(OFFER_FIRTH)
    return Section(title, _coefficient_grid(entries, steps or unit_steps(result)), remarks)


def firth_refit(result: FittedModel) -> Section:
    refit = result.firth
    title = f"Firth refit of the same variables (logL {refit.loglik:.4f})"
    remarks = [*_caveats(refit.fitted, OPTIMISTIC), ABOUT_FIRTH]
    return Section(
        title, _coefficient_grid(refit.coefficients.values(), unit_steps(result)), remarks
    )


def held_out_refit(result: FittedModel, steps: Units | None = None) -> Section | None:
    if (refit := result.held_out_refit) is None:
        return None
    title = "The same variables, refitted on the held-out rows"
    title += " with Firth's penalty" * (refit.estimated_by == "firth")
    grid = _coefficient_grid(refit.inference.coefficients.values(), steps or unit_steps(result))
    return Section(title, grid, _caveats(refit, HONEST))


def joint_tests(result: FittedModel) -> Section | None:
    tests = result.timely_inference.wald_tests
    rows = [[name, f"{t.statistic:.2f}", str(t.df), _p(t.p_value)] for name, t in tests.items()]
    grid = Grid(["", "chi-square", "df", "p"], rows)
    return Section("Wald tests of whole variables", grid, [ABOUT_GVIF]) if rows else None


def runners_up(result: FittedModel) -> Section | None:
    if result.ranking is None:
        return None
    rows = [
        [
            str(place),
            f"{model.objective:.4f}",
            f"{model.weight:.3f}",
            "yes" if model.proven else "no",
            changes(result.selected, model.selected),
        ]
        for place, model in enumerate(result.top[:MOST_RUNNERS_UP], 1)
    ]
    header = ["rank", measure(result), "Akaike weight", "proven", "change from the best"]
    shares = ", ".join(f"{name} {share:.0%}" for name, share in result.ranking.shares.items())
    remarks = [f"Each variable's share of the weight in this list: {shares}."] if shares else []
    if rest := len(result.top) - len(rows):
        remarks.insert(0, f"{rest:,} more are in --json, and in result.top.")
    return Section("Runners-up", Grid(header, rows, text=(3, 4)), remarks)


def changes(best: list[str], other: list[str]) -> str:
    added = [f"+{name}" for name in other if name not in best]
    return ", ".join([*added, *(f"-{name}" for name in best if name not in other)])


def _coefficient_grid(entries: Iterable[Coefficient], steps: Units) -> Grid:
    """Columns in which everything is withheld are left out."""
    intercept, *slopes = entries
    rows = [_cells(intercept, None), *(_cells(e, steps[e.name]) for e in slopes)]
    header = [name for name in rows[0] if any(row[name] for row in rows)]
    if set(steps.values()) <= {1, None}:
        header = [name for name in header if name != "per"]
    return Grid(header, [[row[name] for name in header] for row in rows])


def _cells(entry: Coefficient, step: float | None) -> Mapping[str, str]:
    scaled = entry.per(step) if step else None
    ratio, ends = (scaled.odds_ratio, scaled.odds_ratio_interval) if scaled else (None, None)
    # An odds ratio per dollar is close to 1, and needs more digits to show an effect.
    effect = max(abs(entry.estimate), entry.std_error or 0) * (step or 1) or 1
    digits = min(max(2 - math.floor(math.log10(effect)), 4), 12)
    return {
        "": entry.name,
        "coefficient": f"{entry.estimate:.6g}",
        "std. error": str(entry.withheld or f"{entry.std_error:.4g}"),
        "z": "" if entry.z is None else f"{entry.z:.2f}",
        "p": "" if entry.p_value is None else _p(entry.p_value),
        "odds ratio": "" if ratio is None else _ratio(ratio, digits),
        "per": "" if ratio is None else f"{step:,.12g}",
        "95% interval": " to ".join(_ratio(end, digits) for end in ends or ()),
        "VIF": "" if entry.vif is None else f"{entry.vif:{'.2f' if entry.vif < 1e4 else '.1e'}}",
    }


def _ratio(value: float, digits: int) -> str:
    return f"{value:#.{digits}g}".rstrip(".")


def _references(result: FittedModel) -> list[str]:
    variables = [v for v in result.problem.dataset.variables if v.name in result.selected]
    levels = {f"{v.name}[{v.reference}]": v for v in variables if v.reference is not None}
    remarks = [f"Reference levels: {', '.join(levels)}."] if levels else []
    if any(v.binning == "woe" for v in variables):
        remarks.append("A binned variable's coefficient is that of its weight of evidence.")
    pure = [name for name, v in levels.items() if set(v.columns) <= set(result.separating)]
    return remarks + [PURE_REFERENCE.format(n) for n in pure if len(levels[n].columns) > 1]


def _caveats(result: FittedModel, about_selection: str) -> list[str]:
    names: dict[Withheld | None, list[str]] = {}
    entries = result.timely_inference.coefficients.values()
    for entry in entries:
        names.setdefault(entry.withheld, []).append(entry.name)
    remarks = [REASONS[why].format(listed(names[why])) for why in REASONS if why in names]
    if None not in names:
        return remarks
    sampled = result.problem.dataset.sampling is not None
    design = ["the sampling weights"] * sampled + ["the groups"] * (result.groups is not None)
    remarks += [about_selection, *([ROBUST.format(" and ".join(design))] if design else [])]
    if result.profiled and not design:
        return [*remarks, PROFILED]
    return remarks + [ROUGH] * bool(result.estimated_by == "firth" and not design)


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
