"""SAM 2.1 on a small crop."""
