"""The `ssr-tracking` command. Modules here import their heavy dependencies only when they run."""
