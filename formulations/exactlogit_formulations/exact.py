"""The exact formulation."""

from exactlogit.plugin import Formulated, Formulation, Problem, exact_model, hookimpl


class Exact(Formulation):
    """Keep the logistic loss as it is, so that the model's optimum is the true one."""

    name = "exact"
    default_backend = "native"
    needs_big_m = True

    def build(self, problem: Problem) -> Formulated:
        return Formulated(exact_model(problem), excess=0.0, exact=True)


@hookimpl
def register_formulations() -> list[type[Formulation]]:
    return [Exact]
