"""One module a figure, each turning tables into a matplotlib Figure."""
