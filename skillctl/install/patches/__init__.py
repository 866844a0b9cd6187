"""A skill's local edits: found, recorded as a patch, applied and merged."""
