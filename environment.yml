name: sketchssc
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      # jupyterlab, papermill, numpy, scipy, cvxpy, scikit-learn, matplotlib, pandas, snakemake and
      # the rest, from pyproject.toml, at the versions that CI tests. conda-forge has no Snakemake.
      - --constraint constraints.txt
      - --editable .[dev]
