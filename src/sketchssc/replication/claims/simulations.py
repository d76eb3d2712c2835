"""The paper's claims about its simulations (Section IV-A, Fig. 5)."""

import numpy as np
import pandas as pd

from sketchssc.replication.claims._published import AGREEMENT, agreement, paper_pipeline
from sketchssc.replication.thresholds import required_fraction_fit, required_rows
from sketchssc.replication.verdicts import (
    Claim,
    Estimate,
    Finding,
    OffGrid,
    claim,
    mean_of,
    select,
    verdict,
)


@claim(
    "Paper, Fig. 5 top left",
    "Accuracy over δ′ and ℓ at d = 10⁵",
    published="the heat map",
    tolerance=AGREEMENT,
    figure="fig5",
)
def top_left(fig5_top_left: pd.DataFrame, published_fig5_top_left: pd.DataFrame) -> Finding:
    return agreement(select(fig5_top_left, "ambient_dim == 100_000"), published_fig5_top_left)


@claim(
    "Paper, Section IV-A",
    "At d = 10⁵, SSC consistently succeeds with ℓ = δ′",
    published="consistently",
    tolerance="≥ 95% at every ℓ; partly at some",
    figure="fig5",
)
def diagonal(fig5_top_left: pd.DataFrame) -> Finding:
    rows = select(paper_pipeline(fig5_top_left), "rows == delta_prime")
    succeeds = rows.groupby("rows").accuracy.mean() >= 0.95
    return Finding(
        verdict(succeeds.all(), succeeds.any()),
        mean_of(rows.accuracy),
        f"Mean accuracy on that diagonal; {succeeds.sum()} of its {len(succeeds)} cells reach 95%.",
    )


@claim(
    "Paper, Sections III and IV-A",
    "For incoherent subspaces, SSC gets harder as δ′ shrinks",
    published="chance at small δ′",
    tolerance="exact SSC loses ≥ 0.2 from δ′ ≥ 30 to δ′ ≤ 5; "
    "partly if only the 2013 iteration does",
    figure="fig5",
)
def harder(fig5_top_left: pd.DataFrame) -> Finding:
    def loss(method: str) -> Estimate:
        near, far = (
            select(fig5_top_left, f"method == '{method}' and {cells}")
            .groupby(["rows", "trial"])
            .accuracy.mean()
            for cells in ("delta_prime <= 5", "delta_prime >= 30")
        )
        return mean_of(far - near)

    exact, paper = loss("exact"), loss("admm-2013")
    return Finding(
        verdict(exact.value >= 0.2, paper.value >= 0.2),
        exact,
        f"Accuracy that exact SSC loses. The 2013 iteration loses {paper.value:.2f}.",
    )


@claim(
    "Paper, Fig. 5 top right",
    "Accuracy over d and δ′ = ℓ",
    published="the heat map",
    tolerance=AGREEMENT,
    figure="fig5",
)
def top_right(fig5_top_right: pd.DataFrame, published_fig5_top_right: pd.DataFrame) -> Finding:
    return agreement(fig5_top_right, published_fig5_top_right)


def _threshold(ambient_dim: int, published: int) -> Claim:
    @claim(
        "Paper, Fig. 5 top right",
        f"Rows needed for 95% accuracy at d = {ambient_dim:,}",
        published=str(published),
        tolerance="within 3",
        figure="fig5",
    )
    def rule(fig5_top_right: pd.DataFrame) -> Finding:
        rows = select(paper_pipeline(fig5_top_right), f"ambient_dim == {ambient_dim}")
        if (required := required_rows(rows)).empty:
            return Finding("not replicated", note="No number of rows in the grid reaches 95%.")
        cells, rng = rows.pivot_table("accuracy", "trial", "rows"), np.random.default_rng(0)
        means = cells.to_numpy()[rng.integers(len(cells), size=(200, len(cells)))].mean(axis=1)
        resampled = pd.DataFrame(means, columns=cells.columns).rename_axis("ambient_dim").stack()
        again = required_rows(resampled.reset_index(name="accuracy"))
        ours = Estimate(required.iloc[0], *again.quantile([0.025, 0.975], interpolation="nearest"))
        return Finding(verdict(abs(ours.value - published) <= 3), ours, "Bootstrap over trials.")

    return rule


threshold_1e3 = _threshold(1_000, 9)
threshold_1e4 = _threshold(10_000, 11)
threshold_1e5 = _threshold(100_000, 23)


@claim(
    "Paper, Fig. 5 bottom left",
    "The fraction ℓ/d needed for 95% accuracy vanishes as d grows",
    published="a falling curve",
    tolerance="fitted exponent below −0.5; partly below 0",
    figure="fig5",
)
def vanishing_fraction(fig5_top_right: pd.DataFrame) -> Finding:
    required = required_rows(paper_pipeline(fig5_top_right))
    if len(required) < 3:
        raise OffGrid("Fewer than three dimensions reach 95%.")
    exponent, rng = required_fraction_fit(required)[1], np.random.default_rng(0)
    draws = (required.sample(frac=1, replace=True, random_state=rng) for _ in range(200))
    again = [required_fraction_fit(draw)[1] for draw in draws if draw.index.nunique() > 1]
    return Finding(
        verdict(exponent < -0.5, exponent < 0),
        Estimate(exponent, *np.quantile(again, [0.025, 0.975])),
        f"Exponent of d, up to d = {required.index.max():,}, where the grid's ℓ last suffices.",
    )


@claim(
    "Paper, Fig. 5 bottom right",
    "With ℓ = 20, time hardly depends on d, and is far below the full data's",
    published="8 to 10 s, against 8 to 100 s",
    tolerance="at the largest d, ≥ 3 times faster and ≤ 1.5 times its own time at the smallest; "
    "partly if faster",
    figure="fig5",
)
def time_saved(fig5_time: pd.DataFrame) -> Finding:
    seconds = paper_pipeline(fig5_time).pivot_table("seconds", "trial", ["ambient_dim", "sketched"])
    smallest, largest = seconds[fig5_time.ambient_dim.min()], seconds[fig5_time.ambient_dim.max()]
    speedup = mean_of(largest[False] / largest[True])
    growth = largest[True].mean() / smallest[True].mean()
    return Finding(
        verdict(speedup.value >= 3 and growth <= 1.5, speedup.value > 1),
        speedup,
        f"Speed-up, with the sketch's own cost counted. The sketched time grows {growth:.2f}-fold.",
    )


@claim(
    "Paper, Fig. 5 bottom right",
    "In those trials, both the full data and the sketch reach 100% accuracy",
    published="100%",
    tolerance="mean ≥ 99% for both; partly ≥ 95%",
    figure="fig5",
)
def timed_accuracy(fig5_time: pd.DataFrame) -> Finding:
    rows = paper_pipeline(fig5_time)
    worst = rows.groupby("sketched").accuracy.mean().min()
    return Finding(verdict(worst >= 0.99, worst >= 0.95), mean_of(rows.accuracy), "Mean accuracy.")
