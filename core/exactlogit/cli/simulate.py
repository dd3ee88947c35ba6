"""`exactlogit simulate`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from exactlogit.errors import InputError


def simulate(
    n: Annotated[int, typer.Option("-n", "--rows", help="The number of rows.")] = 1000,
    p: Annotated[int, typer.Option("-p", "--columns", help="The number of features.")] = 100,
    support: Annotated[
        str,
        typer.Option(
            metavar="N|X1,X5",
            help="The features that drive y: how many (X1, X11, X21, ...), or their names.",
        ),
    ] = "10",
    rho: Annotated[float, typer.Option(help="Features i and j correlate by rho^|i-j|.")] = 0.0,
    seed: Annotated[int, typer.Option(help="The same seed gives the same table.")] = 0,
    loans: Annotated[
        bool,
        typer.Option("--loans", help="Draw the manual's credit table, by -n and --seed alone."),
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A new CSV file. Stdout by default.")
    ] = None,
) -> None:
    """Draw a table with a known true model, as in Venter (2020)."""
    from exactlogit.data.loans import simulate_loans
    from exactlogit.deploy.sheet import to_csv
    from exactlogit.runtime.outputs import require_writable, write_text
    from exactlogit.simulate import SimulationOptions

    if out and out.expanduser().is_file():
        raise InputError(f"{str(out)!r} exists, and would be replaced. Choose another name.")
    require_writable([out])
    given = {"n": n, "p": p, "support": _support(support, p), "rho": rho, "seed": seed}
    table: Any = simulate_loans(n, seed) if loans else SimulationOptions.parse(given).table()
    text = to_csv([table, *zip(*(table[name].tolist() for name in table), strict=True)])
    if out:
        write_text(out, text)
    else:
        sys.stdout.buffer.write(text.encode())


def _support(text: str, p: int) -> int | list[int]:
    if text.isdecimal():
        return int(text)
    names = [name.strip().upper() for name in text.split(",")]
    numbers = [int(name[1:]) if name[:1] == "X" and name[1:].isdecimal() else 0 for name in names]
    if len(set(numbers)) < len(numbers) or not all(1 <= number <= p for number in numbers):
        raise InputError(f"The support is a count, or distinct names from X1 to X{p}: {text!r}.")
    return [number - 1 for number in numbers]
