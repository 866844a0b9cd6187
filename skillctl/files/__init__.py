"""A skill's files: which of them are private."""
