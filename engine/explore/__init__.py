"""Questions about a dataset's lines: which ones, grouped how, and for how much."""
