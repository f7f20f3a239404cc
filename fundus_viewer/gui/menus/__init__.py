"""The menus of an open study, one to a file. Every key is declared with its menu item."""
