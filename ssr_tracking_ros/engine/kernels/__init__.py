"""The numeric inner loops, in Cython, compiled when the package is built.

Arrays are C-contiguous float32 unless a function's `.pyi` says otherwise; any other, or a wrong shape, is a
`ValueError`. Long kernels release the GIL. To add one, see `loops.pxd`: the build finds every `.pyx` here.
"""

import hashlib
from pathlib import Path


def _require_current_build() -> None:
    """An editable or symlinked install follows the checkout's Python at once, but its kernels only when rebuilt."""
    folder = Path(__file__).parent
    record = folder / "built_from.txt"
    built = record.read_text().split() if record.exists() else []
    for source in sorted(folder.iterdir()):
        is_source = source.suffix in (".pyx", ".pxd", ".h") and source.exists()  # a link may outlive its file
        if is_source and hashlib.sha256(source.read_bytes()).hexdigest() not in built:
            raise ImportError(
                f"the compiled kernels are missing, or older than {source}. "
                "Build the package again, with colcon build, make or pip install."
            )


_require_current_build()
