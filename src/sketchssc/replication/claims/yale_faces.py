"""The paper's claims about faces (Figs. 2 and 6, Section IV-B)."""

import pandas as pd

from sketchssc.replication.claims._published import AGREEMENT, agreement, paper_pipeline
from sketchssc.replication.verdicts import Finding, claim, mean_of, select, verdict


@claim(
    "Paper, Fig. 2",
    "Each person's images lie near a 9-dimensional subspace",
    published="near",
    tolerance="9 dimensions hold ≥ 95% of the energy for every person; partly on average",
    figure="fig2",
)
def nine_dimensions(face_spectra: pd.DataFrame) -> Finding:
    energy = select(face_spectra, "method == 'raw' and subspace_dim == 9").energy
    note = f"Share of the energy; the least of {len(energy)} people is {energy.min():.3f}."
    return Finding(verdict(energy.min() >= 0.95, energy.mean() >= 0.95), mean_of(energy), note)


@claim(
    "Paper, Section IV-B",
    "RPCA reduces each person's images to a subspace of about 9 dimensions",
    published="near 9 dimensions; no rank is given",
    tolerance="mean rank ≤ 12; partly if 9 dimensions hold ≥ 99% of the energy",
    figure="fig2",
)
def rank_after_rpca(face_spectra: pd.DataFrame) -> Finding:
    rows = select(face_spectra, "method == 'rpca' and subspace_dim == 9")
    rank, energy = mean_of(rows["rank"]), rows.energy.mean()
    note = f"Rank of the low-rank part; 9 dimensions hold {energy:.2%} of its energy."
    return Finding(verdict(rank.value <= 12, energy >= 0.99), rank, note)


@claim(
    "Paper, Fig. 6 left",
    "Accuracy on Extended Yale B over K and ℓ",
    published="the heat map",
    tolerance=AGREEMENT,
    figure="fig6",
)
def heat_map(fig6_left: pd.DataFrame, published_fig6_left: pd.DataFrame) -> Finding:
    return agreement(fig6_left, published_fig6_left)


@claim(
    "Paper, Fig. 6 left",
    "65 rows of 2016 give the full data's accuracy",
    published="about 100% for every K",
    tolerance="≥ 99% for every K; partly ≥ 95%",
    figure="fig6",
)
def sixty_five_rows(fig6_left: pd.DataFrame) -> Finding:
    groups = select(paper_pipeline(fig6_left), "rows == 65").groupby("subjects").accuracy
    subjects = groups.mean().idxmin()
    worst = mean_of(groups.get_group(subjects))
    note = f"Accuracy at the worst K, {subjects}."
    return Finding(verdict(worst.value >= 0.99, worst.value >= 0.95), worst, note)


@claim(
    "Paper, Section IV-B",
    "That accuracy is reached by clustering, that is, with no use of the labels",
    published="about 100%, after RPCA for each subject",
    tolerance="≥ 95% at ℓ = 65 and the largest K without that RPCA; partly ≥ 80%",
    figure="fig6",
)
def label_free(fig6_label_free: pd.DataFrame) -> Finding:
    subjects = fig6_label_free.subjects.max()
    rows = select(paper_pipeline(fig6_label_free), f"rows == 65 and subjects == {subjects}")
    ours = mean_of(rows.accuracy)
    note = f"Accuracy of the same pipeline on the raw images of {subjects} subjects."
    return Finding(verdict(ours.value >= 0.95, ours.value >= 0.8), ours, note)


@claim(
    "Paper, Fig. 6 right",
    "The sketch takes a fraction of the full data's time",
    published="1.5 to 2.8 times faster",
    tolerance="≥ 1.4 times faster for every K; partly on average",
    figure="fig6",
)
def time_saved(fig6_time: pd.DataFrame) -> Finding:
    seconds = paper_pipeline(fig6_time).pivot_table("seconds", ["subjects", "trial"], "sketched")
    speedups = seconds[False] / seconds[True]
    least, ours = speedups.groupby("subjects").mean().min(), mean_of(speedups)
    note = f"Speed-up, with the sketch's own cost counted; the least for any K is {least:.2g}."
    return Finding(verdict(least >= 1.4, ours.value >= 1.4), ours, note)
