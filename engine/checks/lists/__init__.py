"""Reference lists that users load, and that checks read."""
