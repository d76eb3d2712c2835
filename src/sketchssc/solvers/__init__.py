"""The numerical algorithms behind the public functions, one a file."""
