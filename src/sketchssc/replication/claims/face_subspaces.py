"""The paper's premise that one person's images lie near a 9-dimensional subspace."""

import pandas as pd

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
