"""Writing a skill of one's own, and packing it for upload."""
