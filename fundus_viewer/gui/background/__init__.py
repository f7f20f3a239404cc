"""The threads and processes that keep the window from ever waiting."""
