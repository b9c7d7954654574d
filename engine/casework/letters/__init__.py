"""The three letters, as Word files: what each says, the templates that word it, and filling those in."""
