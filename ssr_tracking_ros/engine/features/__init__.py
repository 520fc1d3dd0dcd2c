"""Patches to feature maps.

A patch is (channels, rows, columns) float32 from 0 to 255: BGR, or one grey channel. A feature map
is (channels, rows / cell, columns / cell) float32, and covers the whole patch.
"""
