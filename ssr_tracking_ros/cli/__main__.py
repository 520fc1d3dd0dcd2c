"""`python -m ssr_tracking_ros.cli` is `ssr-tracking`."""

from .main import main

main()
