"""One target under SSR, with what a robot needs beyond the paper: evidence, motion and re-detection."""
