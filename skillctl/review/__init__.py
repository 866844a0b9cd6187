"""What a change means to a reviewer: a project's skills on two sides, and how they differ."""
