"""Exclusion lists: reading them, keeping them, and finding their people in a dataset."""

from engine.exclusions import lists, rulings

# The kinds of record that this package writes, and the shape of each one's body
RECORDS = {lists.ENTRIES: lists.StoredEntries, lists.LIST: lists.ListInUse, rulings.RULING: rulings.Ruling}
