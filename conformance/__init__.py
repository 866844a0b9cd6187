"""Compares `skillctl list --agent` with what the real agents report. See docs/conformance.md."""
