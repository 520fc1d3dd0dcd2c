"""Selective spatial regularization: the MDP over any filter, with what makes it pay on a robot."""
