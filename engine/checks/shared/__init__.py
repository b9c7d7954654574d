"""What all checks have in common, and the shapes that several share."""
