"""A skill's files: walking and comparing them, their line ends, and which are private."""
