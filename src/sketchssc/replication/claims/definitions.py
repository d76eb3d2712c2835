"""The paper's definitions, examples and formulas: Sections II and III, and (3) and (4)."""

from math import comb

import numpy as np
import pandas as pd

from sketchssc.replication.verdicts import (
    Finding,
    claim,
    proportion_of,
    select,
    untested,
    verdict,
)

ROUNDING = 1e-12


def _family(table: pd.DataFrame, *methods: str) -> pd.DataFrame:
    return select(table, f"method in {list(methods)}")


@claim(
    "Paper, Fig. 1",
    "Two lines in R^3 can agree on two coordinates and differ on two others.",
    published="0 < δ < 1",
    tolerance="exact",
    figure="illustrations",
)
def figure_1(discrepancy: pd.DataFrame) -> Finding:
    delta = _family(discrepancy, "figure-1")["delta"].iloc[0]
    return Finding(verdict(0 < delta < 1), delta, "δ of the lines that we draw.")


@claim(
    "Paper, Fig. 4",
    "After a generic rotation those lines differ on every two coordinates.",
    published="δ = 1",
    tolerance="every rotation",
    figure="illustrations",
)
def figure_4(discrepancy: pd.DataFrame) -> Finding:
    share = proportion_of(_family(discrepancy, "figure-4")["delta"] == 1)
    return Finding(verdict(share.value == 1), share, "Share of random rotations with δ = 1.")


@claim(
    "Paper, Definition 1 and Example 1",
    "The lines through (1, 1, 1, 1) and (1, 1, −1, −1) are orthogonal, yet δ = 4/6.",
    published="4/6",
    tolerance="δ exact; θ = 1 and affinity 0 to 1e-12",
    figure="examples",
)
def example_1(discrepancy: pd.DataFrame) -> Finding:
    row = _family(discrepancy, "example-1").iloc[0]
    orthogonal = max(1 - row["theta"], row["affinity"]) < ROUNDING
    return Finding(verdict(row["delta"] == 4 / 6 and orthogonal), row["delta"], "δ.")


@claim(
    "Paper, Remark 1",
    "δ lies in [0, 1], and is 1 for two uniformly random subspaces.",
    published="probability 1",
    tolerance="every pair",
    figure="examples",
)
def remark_1(discrepancy: pd.DataFrame) -> Finding:
    share = proportion_of(_family(discrepancy, "random")["delta"] == 1)
    bounded = discrepancy["delta"].dropna().between(0, 1).all()
    return Finding(verdict(bounded and share.value == 1), share, "Share of pairs with δ = 1.")


@claim(
    "Paper, Definition 2 and Example 2",
    "For any basis U, the span of U + ε has δ = 1 for every ε, while θ tends to 0.",
    published="δ = 1",
    tolerance="every pair, with θ ≤ 10 ε; partly if for generic U alone",
    figure="examples",
)
def example_2(discrepancy: pd.DataFrame) -> Finding:
    generic, ones = _family(discrepancy, "example-2"), _family(discrepancy, "example-2-ones")
    holds = ((generic["delta"] == 1) & (generic["theta"] <= 10 * generic["parameter"])).all()
    note = (
        f"Least δ for Gaussian U. When S holds the all-ones vector, δ is {ones['delta'].max():g}."
    )
    everywhere = holds and (ones["delta"] == 1).all()
    return Finding(verdict(everywhere, holds), generic["delta"].min(), note)


@claim(
    "Paper, Example 3",
    "[I; I; 0] and [I; −I; 0] have θ = 1 and δ near 0, as they differ on only r + 1 subsets.",
    published="r + 1 = 3 subsets for r = 2",
    tolerance="θ = 1 to 1e-12, δ < 0.01 at d = 1000, count exact; partly without the count",
    figure="examples",
)
def example_3(discrepancy: pd.DataFrame) -> Finding:
    rows = select(discrepancy, "method == 'example-3' and ambient_dim == 1000")
    holds = ((rows["delta"] < 0.01) & (1 - rows["theta"] < ROUNDING)).all()
    count = round(select(rows, "subspace_dim == 2")["delta"].iloc[0] * comb(1000, 3))
    note = f"Differing subsets at d = 1000, r = 2. δ is at most {rows['delta'].max():.1e} there."
    return Finding(verdict(holds and count == 3, holds), count, note)


@claim(
    "Paper, Definition 3",
    "Coherence lies between 1 and d / r.",
    published="[1, d / r]",
    tolerance="every basis, to 1e-12",
    figure="examples",
)
def definition_3(discrepancy: pd.DataFrame) -> Finding:
    rows = select(discrepancy, "method != 'formula'")
    ceiling = rows["ambient_dim"] / rows["subspace_dim"]
    share = proportion_of(rows["coherence"].between(1 - ROUNDING, ceiling * (1 + ROUNDING)))
    return Finding(verdict(share.value == 1), share, "Share of pairs within the range.")


@claim(
    "Paper, Example 4",
    "Incoherent subspaces that agree on η coordinates have θ ≤ 1 − (c₀η/d − (d − η)μ₀r/d)².",
    published="a ratio of θ to the bound of at most 1",
    tolerance="every pair, to 1e-12; partly if a bound of the same kind holds",
    figure="examples",
)
def example_4(discrepancy: pd.DataFrame) -> Finding:
    rows = _family(discrepancy, "example-4", "sampled")
    ratio = (rows["theta"] / rows["theta_bound_paper"]).max()
    mended = not (rows["theta"] > rows["theta_bound_corrected"] + ROUNDING).any()
    note = (
        "Largest ratio, with θ as in Definition 2. The bound 2 √(m (1 − m)), with "
        f"m = (d − η)μ₀r/d, {'holds for every pair' if mended else 'fails too'}."
    )
    return Finding(verdict(ratio <= 1 + ROUNDING, mended), ratio, note)


@claim(
    "Paper, inequality (2)",
    "For those subspaces, ‖UᵀU′‖ ≥ c₀η/d − (d − η)μ₀r/d.",
    published="always",
    tolerance="every pair with a positive right side, to 1e-12",
    figure="examples",
)
def inequality_2(discrepancy: pd.DataFrame) -> Finding:
    rows = _family(discrepancy, "example-4", "sampled").dropna(subset="theta_bound_paper")
    share = proportion_of(rows["theta_example"] <= rows["theta_bound_paper"] + ROUNDING)
    return Finding(verdict(share.value == 1), share, "Share of pairs for which it holds.")


@claim(
    "Paper, formula (3)",
    "Bases that differ on 2δ′ rows have δ = 1 − C(d − 2δ′, r + 1) / C(d, r + 1).",
    published="equality",
    tolerance="1e-12 where counted; within two half-widths of the 95% interval where sampled",
    figure="bound",
)
def formula_3(discrepancy: pd.DataFrame) -> Finding:
    rows = _family(discrepancy, "counted", "sampled")
    error = (rows["delta"] - rows["formula"]).abs()
    holds = (error <= rows["delta_high"] - rows["delta_low"] + ROUNDING).all()
    worst = error[rows["method"] == "counted"].max()
    return Finding(verdict(holds), worst, "Largest difference from a count of every subset.")


@claim(
    "Paper, bound (4)",
    "δ ≤ (r + 1)(2δ′ − r) / (d − r).",
    published="always",
    tolerance="every δ′ from 1 to 40 at d = 100,000, as in Fig. 5",
    figure="bound",
)
def bound_4(discrepancy: pd.DataFrame) -> Finding:
    rows = select(discrepancy, "method == 'formula' and ambient_dim == 100000")
    share = np.mean(rows["formula"] <= rows["bound_paper"])
    row = select(rows, "parameter == 20").iloc[0]
    note = (
        f"Share of δ′ for which it holds. At δ′ = 20, (3) gives {row['formula']:.6f} and (4) "
        f"gives {row['bound_paper']:.6f}."
    )
    return Finding(verdict(share == 1), share, note)


@claim(
    "Paper, the order in (4)",
    "δ = O(rδ′/d).",
    published="O(rδ′/d)",
    tolerance="δ ≤ (r + 1) 2δ′ / d on the whole grid",
    figure="bound",
)
def order_of_bound_4(discrepancy: pd.DataFrame) -> Finding:
    rows = _family(discrepancy, "formula")
    ratio = (rows["formula"] / rows["bound_corrected"]).max()
    return Finding(verdict(ratio <= 1), ratio, "Largest ratio of (3) to that corrected bound.")


incoherence_distance = untested(
    "Paper, Example 1",
    "Its lines are also maximally apart in the subspace incoherence distance.",
    "The paper cites this measure without defining it, and it depends on sampled points.",
    "examples",
)
