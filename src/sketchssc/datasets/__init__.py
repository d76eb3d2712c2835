"""Generators of synthetic data, and loaders of real data."""
