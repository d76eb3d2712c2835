from .estimators.auto import AutoSubspaceClustering as AutoSubspaceClustering
from .estimators.minimal import MinimalSketchClustering as MinimalSketchClustering
from .estimators.sparse import SparseSubspaceClustering as SparseSubspaceClustering
from .illumination import IlluminationFilter as IlluminationFilter
from .representation import self_representation as self_representation
from .robust_pca import RobustPCA as RobustPCA
from .sketch import RotationSketch as RotationSketch
