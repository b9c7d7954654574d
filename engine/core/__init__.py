"""The mechanisms that every other package shares."""
