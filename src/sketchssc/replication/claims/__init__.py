"""One module a topic, each turning tables into verdicts."""
