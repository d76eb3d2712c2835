"""One module an experiment, each turning a setting into rows of a table."""
