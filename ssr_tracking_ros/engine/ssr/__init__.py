"""The SSR paper: the MDP that chooses a weight map, its policy, and how that is learned from the first frame."""
