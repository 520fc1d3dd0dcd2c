"""The filter and the segmenter together: when a mask is asked for, and how far it is believed."""
