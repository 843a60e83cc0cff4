"""The one kind of error that is shown to users as their own to mend."""


class UserError(ValueError):
    """A mistake in what was asked for. Its message says what to change.

    Pages and commands show the message alone. Any other error is our fault, and is logged with
    its traceback.
    """
