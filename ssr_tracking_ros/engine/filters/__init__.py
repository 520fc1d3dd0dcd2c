"""Spatially regularised correlation filters: SRDCF, C-COT and ECO on one core of spectra and solvers."""
