"""The sizes that the exported graphs and their callers agree on."""

SIDE = 160
"""Of the crop, in pixels. A multiple of 32 up to 224 needs no padding of attention windows. This one is done within a
frame at 30 Hz, which gains more than the detail of a larger one."""
TRAINED_SIDE = 1024
"""The crop gets the position codes of the middle of an image of this size, the one that SAM 2.1 was trained on. Those
of a whole image, squeezed into the crop, give far worse masks."""
GRID = SIDE // 16
MASK_SIDE = SIDE // 4
CELLS = GRID * GRID
WIDTH = 256
"""Channels of a cell or a token."""
MEMORY_WIDTH = 64
MEMORY_LAYERS = 4
MEMORY_TOKENS = CELLS + WIDTH // MEMORY_WIDTH
"""A memory's cells, and then its object pointer in pieces."""
MAX_RECENT = 6
"""The ages of memory that SAM 2.1 was trained to tell apart."""
