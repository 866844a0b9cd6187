"""Compares `skillctl list --agent` with what the real agent CLIs report. See docs/conformance.md."""
