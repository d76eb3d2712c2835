"""One algorithm a file, each solving a `Problem`."""
