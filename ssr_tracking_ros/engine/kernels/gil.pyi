def take_turns(takes: bool) -> None:
    """Whether the calling thread works beside others, each on a core of its own, that all run many short kernels."""
