"""What to tell a user whose network cannot be loaded."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from ..errors import SettingError, TrackerError


@contextlib.contextmanager
def reading_weights(repository: str, file: str) -> Iterator[None]:
    """Around code that reads `file`, or without one downloads that hub repository's weights."""
    try:
        yield
    except Exception as error:  # the hub's client and each file format raise their own kinds
        cause = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
        name, source = repository.partition("/")[2], f"model.safetensors from huggingface.co/{repository}"
        if file:
            raise SettingError(f"{file} does not hold the weights of {name} ({cause}): use {source}") from error
        raise TrackerError(
            f"could not download the weights of {name} ({cause}): connect to the network once, "
            f"or copy {source} to this machine and set weights to its path"
        ) from error
