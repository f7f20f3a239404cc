"""The main window, its welcome page and its status bar."""
