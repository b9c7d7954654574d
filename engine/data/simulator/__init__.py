"""Seeded, fictional data with a known truth: links (`market`), the demo (`claims`) and schemes (`extract`)."""
