"""The `ssr-tracking` command. Modules here import their heavy dependencies only when they run."""

import os

# OpenCV reads this on import. It would warn of a camera's own TIFF tags at every page.
os.environ.setdefault("OPENCV_LOG_LEVEL", "ERROR")
