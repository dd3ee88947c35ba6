"""A partial proof in a modeller's words."""

from exactlogit.analysis.fitted import FittedModel
from exactlogit.data.reading.table import counted


def proven_statements(result: FittedModel) -> list[str]:
    """Sentences about the models that meet the rules. It is empty if nothing is proven."""
    if (proof := result.partial_proof) is None:
        return []
    said = []
    if size := proof.none_up_to_size:
        said.append(f"No model of up to {counted(size, 'variable')} is better.")
    if changes := proof.none_within_changes:
        said.append(
            f"No model within {counted(changes, 'change')} of this one is better. A change adds "
            "or drops one variable."
        )
    if proof.must_have:
        said.append(f"Any better model must have {_names(proof.must_have, 'and')}.")
    if proof.cannot_have:
        said.append(f"No better model can have {_names(proof.cannot_have, 'or')}.")
    return said


def _names(names: list[str], last_joint: str) -> str:
    return f" {last_joint} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
