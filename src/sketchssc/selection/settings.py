"""The constants that shape the consensus of the automatic estimator.

They were chosen on the development sets. The ablation changes them with `dataclasses.replace`.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

ImageScaling = Literal["edges", "outline", "detail", "mirrored edges", "mirrored detail"]
Scaling = Literal["raw", "standard", "root", "linear", ImageScaling]


class Recipe(NamedTuple):
    """How to make one view of the data.

    scaling: How the rows are rescaled; see `views.Rescaling` and `images.ImageFeatures`.
    whitening: This many leading directions a cluster are brought to equal strength.
    rank: The principal directions kept, if the whitening does not need more.
    local: Whiten the differences between neighbours, instead of the points.
    """

    scaling: Scaling
    whitening: int = 0
    rank: int = 128
    local: bool = False

    def __str__(self) -> str:
        whitened = f", {self.whitening}K {'locally ' * self.local}whitened"
        return self.scaling + (whitened if self.whitening else f", rank {self.rank}")


class Cutting(NamedTuple):
    """A balanced cut: the edges from each point, and the `roots` of `spectral.refine`."""

    neighbours: int
    roots: int = 3


@dataclass(frozen=True)
class Design:
    """The candidates for one kind of data.

    Attributes:
        views, cuts: Each view gives one balanced cut for each of `cuts`.
        spectral_graphs: A view and a `tied` for each `cosine_graph` that is cut spectrally. The
            last also serves to count clusters.
        judging: So many neighbours in each view judge every cut. The graphs that count
            clusters have as many, and twice as many.
        decay: The edge to a point's j-th neighbour weighs j^-decay.
        local_neighbours: Local whitening takes the differences to so many neighbours.
    """

    views: tuple[Recipe, ...]
    spectral_graphs: tuple[tuple[Recipe, int], ...]
    cuts: tuple[Cutting, ...] = (Cutting(3), Cutting(6, 5), Cutting(20))
    judging: int = 6
    decay: float = 1
    local_neighbours: int = 5

    @property
    def spectral_views(self) -> tuple[Recipe, ...]:
        return tuple(recipe for recipe, _ in self.spectral_graphs)


LINEAR = Recipe("linear", 8, 256)
MEASUREMENTS = Design(
    views=(
        Recipe("raw"),
        Recipe("raw", 1, 64),
        Recipe("raw", 3, local=True),
        Recipe("standard", 0, 10),
        Recipe("standard"),
        Recipe("standard", 1),
        Recipe("standard", 1, local=True),
        Recipe("root", 3, 256),
    ),
    spectral_graphs=(
        (Recipe("raw", 1, 64), 8),
        (Recipe("standard"), 8),
        (Recipe("root", 8, 256), 1),
        (LINEAR, 8),
        (LINEAR, 1),
    ),
)
IMAGES = Design(
    views=(
        Recipe("raw", 3, local=True),
        Recipe("edges", 3),
        Recipe("edges", 3, local=True),
        Recipe("outline", 3),
        Recipe("outline", 3, local=True),
        Recipe("detail", 3),
        Recipe("mirrored edges", 3, local=True),
        Recipe("mirrored detail", 3, local=True),
    ),
    spectral_graphs=((Recipe("edges", 3), 8), (Recipe("detail", 3), 8), (Recipe("detail", 3), 1)),
    local_neighbours=2,
)
COUNTS = Design(
    views=(
        Recipe("raw", 0, 12),
        Recipe("raw", 0, 32),
        Recipe("raw", 0, 96),
        Recipe("raw", 0, 256),
    ),
    spectral_graphs=((Recipe("raw", 0, 96), 8), (LINEAR, 1)),
    cuts=(Cutting(10), Cutting(40, 5), Cutting(80)),
    judging=40,
    decay=0.75,
)


@dataclass(frozen=True)
class Settings:
    """The design of the consensus.

    Attributes:
        measurements, images, counts: The candidates for each kind of data.
        least_smoothness: Rows are images if pixels that touch are at least so correlated.
        fine_cells, coarse_cells: The cells a side of the gradient histograms "edges" and "outline".
        blur: The width in pixels of the blur that "detail" subtracts.
        spectral_neighbours: The edges from each point in a `cosine_graph`.
        strictness, least_leak: A balanced cut's vote is (L + least_leak)^-strictness, as a
            geometric mean over the views. L is the share of a view's edges that the cut severs,
            over the share that chance would.
        tries: The attempts at each balanced cut. With 0, the spectral relaxation takes its place.
        gap_weight: A spectral cut's vote, against 1 for all the balanced cuts together, is this
            times log(g)^2 (1 - b)^gap_power if g > 1. Here a and b are the Laplacian's eigenvalues
            K and K + 1, and g = (b + f) / (a + f) * (K - 1) / K: the relative eigengap, over that
            of a featureless surface, whose eigenvalues grow with their number (Weyl's law).
        gap_power: Discounts a gap among cuts that all sever many edges, as chance leaves them.
        gap_floor, gap_points: f = min(gap_floor, gap_points / n) keeps the gap of islands finite.
        sparse_share: With more zeros than this, non-negative data are read as counts.
        largest_score: Standard scores are clipped to this size.
        most_directions: No view has more principal directions.
        most_features: Wider data are first hashed to this many features.
        most_points: The graphs hold this many points at most; others follow their neighbours.
        most_counted: With K unknown, the graphs are cut into at most this many clusters.
        parsimony: With K unknown, each count's score is divided by K to this power.
        counted_gap: With K unknown, an eigengap's weight is multiplied by this.
        significance: The p-value under which the data count as structured.
        least_stability: A consensus that agrees less with its candidates brings a warning.
        stability_over_doubt: A consensus this stable overrules subspaces that are not plain.
        stability_over_one: With K unknown, one this stable overrules a lone subspace.
    """

    measurements: Design = MEASUREMENTS
    images: Design = IMAGES
    counts: Design = COUNTS
    least_smoothness: float = 0.35
    fine_cells: int = 10
    coarse_cells: int = 6
    blur: float = 1.5
    spectral_neighbours: int = 20
    strictness: float = 5
    least_leak: float = 0.01
    tries: int = 2
    gap_weight: float = 6
    gap_power: float = 12
    gap_floor: float = 0.005
    gap_points: float = 3
    sparse_share: float = 0.9
    largest_score: float = 5
    most_directions: int = 600
    most_features: int = 2**15
    most_points: int = 100_000
    most_counted: int = 150
    parsimony: float = 0.1
    counted_gap: float = 0.4
    significance: float = 0.01
    least_stability: float = 0.4
    stability_over_doubt: float = 0.5
    stability_over_one: float = 0.65
