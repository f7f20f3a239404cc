"""The grader's state: current eye, order, filters and undo. Free of Qt."""
