"""The files that the browser gets, as they are: there is no build step."""
