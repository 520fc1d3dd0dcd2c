"""The weighted multiple-instance deep correlation filter of Cheng et al. (IEEE Access, 2019)."""
