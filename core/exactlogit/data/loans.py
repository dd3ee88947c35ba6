"""A simulated credit table, for trying exactlogit and for the manual's examples."""

import numpy as np
import pandas as pd

from exactlogit.data.limits import check_size
from exactlogit.errors import InputError

COLUMNS = 15


def simulate_loans(n: int = 1000, seed: int = 0) -> pd.DataFrame:
    """Loan applications with skewed amounts, counts, flags and categories, and their `default`.

    Six variables drive it: bureau_score, debt, income, late_payments, age and housing.
    """
    if n < 1 or seed < 0:
        raise InputError("n must be at least 1, and the seed at least 0.")
    check_size(n, COLUMNS)
    random = np.random.default_rng(seed)
    strain, means = random.standard_normal((2, n))  # unobserved, and shared by several columns

    def around(centre: np.ndarray) -> np.ndarray:
        return centre + random.standard_normal(n)

    income = np.exp(10.5 + 0.3 * around(means)).round(-2)
    account = random.random(n) < 0.8
    loans = pd.DataFrame(
        {
            "age": (42 + 10 * around(0.4 * means)).clip(18, 85).astype(int),
            "income": income,
            "salary": (income * random.uniform(0.7, 1.0, n)).round(-2),
            "debt": np.exp(9 + 0.5 * around(0.7 * strain)).round(-1),
            "amount": np.exp(8.5 + 0.5 * around(0.5 * means)).round(-2),
            "term": random.choice([12, 24, 36, 48, 60], n),
            "bureau_score": (680 + 40 * around(-strain)).astype(int),
            "late_payments": random.poisson(np.exp(0.6 * strain - 0.8)),
            "inquiries": random.poisson(np.exp(0.3 * strain)),
            "account": account.astype(int),
            "overdraft": (account & (around(strain) > 1)).astype(int),
            "housing": random.choice(["own", "rent", "family"], n, p=[0.5, 0.35, 0.15]),
            "region": random.choice(["East", "North", "South", "West"], n),
            "purpose": random.choice(["car", "home", "study", "travel"], n),
        }
    )
    return loans.assign(default=(_log_odds(loans) + random.logistic(size=n) > 0).astype(int))


def _log_odds(loans: pd.DataFrame) -> pd.Series:
    return (
        -0.012 * (loans.bureau_score - 680)
        + 6e-5 * loans.debt
        - 2.5e-5 * loans.income
        + 0.45 * loans.late_payments
        - 0.03 * (loans.age - 42)
        + 0.7 * (loans.housing == "rent")
        - 1.8
    )
