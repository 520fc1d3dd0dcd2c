"""Scores and pictures of runs: data sets, trackers to compare, and reports."""
