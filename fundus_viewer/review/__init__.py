"""A grader at work: the list, the eye on screen, the tools, decisions and undo. Free of Qt."""
