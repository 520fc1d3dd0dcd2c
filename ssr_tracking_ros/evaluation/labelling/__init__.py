"""Labelling a recording: tracking from keyframes, both ways, and saying where a person should look."""
