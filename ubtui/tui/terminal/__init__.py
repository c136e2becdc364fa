"""The terminal itself: reading its keys, lending it to an editor, and leaving it as it was."""
