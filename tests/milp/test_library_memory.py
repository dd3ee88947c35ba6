"""A modelling library is not given a model whose Python objects would fill the memory."""

import numpy as np
import pytest

from exactlogit import InputError, build_model
from exactlogit.runtime import memory


@pytest.mark.parametrize("library", ["pulp", "pyomo"])
def test_what_highs_can_hold_is_refused_for_a_library(library, monkeypatch):
    pytest.importorskip(library)
    random = np.random.default_rng(0)
    table = random.normal(size=(1000, 12)), random.random(1000) < 0.5
    direct, indirect = (
        build_model(*table, k=2, backend=name, presolve=False) for name in ("highs", library)
    )
    monkeypatch.setattr(memory, "free_memory", lambda: 40 * 2**20)
    assert direct.library_model().getNumNz() >= direct.model.n_nonzeros
    with pytest.raises(InputError, match=f"On the back end '{library}'.*'highs' takes"):
        indirect.library_model()
