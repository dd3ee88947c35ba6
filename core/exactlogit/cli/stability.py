"""`exactlogit stability`."""

import json
from typing import Any

from exactlogit.api.options import StabilityOptions
from exactlogit.cli.arguments import AsJson, Example, File, Target, load_dataset
from exactlogit.cli.flags import with_flags
from exactlogit.data.examples import load_example


@with_flags(StabilityOptions)
def stability(
    given: dict[str, Any],
    file: File = None,
    target: Target = None,
    example: Example = None,
    as_json: AsJson = False,
) -> None:
    """Count how often each variable is chosen over bootstrap resamples."""
    from exactlogit.analysis.stability import resample

    dataset, options = load_dataset(file, target, example, given, StabilityOptions)
    table = file if example is None else load_example(example)
    labels = target or given.get("target") or (example and "y")
    found = resample(table, labels, dataset, options)
    print(json.dumps(found.to_dict(), allow_nan=False) if as_json else found)
