"""`python -m sketchssc` is the `sketchssc` command."""

import sys

from sketchssc.cli import main

if __name__ == "__main__":
    sys.exit(main())
