"""Frames from messages, videos, folders and bags, and the files that a run writes."""
