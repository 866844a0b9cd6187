"""The format's limits, and skillctl's own, which are above any public skill measured."""

NAME_CHARS = 64
DESCRIPTION_CHARS = 1024
COMPATIBILITY_CHARS = 500

FILE_BYTES = 2 * 1024 * 1024
FRONTMATTER_BYTES = 64 * 1024
FRONTMATTER_DEPTH = 32
FRONTMATTER_NODES = 10_000
