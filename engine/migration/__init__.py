"""What release 1.0 stored (format 1), brought into today's format. Nothing else needs to know of that format."""
