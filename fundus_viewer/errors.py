"""Errors whose message is written for the user."""


class FundusError(Exception):
    """Something that the user can mend. The message names the file and the cause."""


class NeedsRestore(FundusError):
    """A study that only a backup can bring back."""
