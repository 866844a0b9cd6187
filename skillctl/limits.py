"""How much an install may take. All are above any public skill measured."""

SKILL_FILES = 10_000
SKILL_BYTES = 256 * 1024 * 1024
DEPTH = 64
SOURCE_FOLDERS = 500_000
LISTING_BYTES = 256 * 1024 * 1024
"""For a commit's file names: room for about two million."""
ARCHIVE_BYTES = 128 * 1024 * 1024
ARCHIVE_FILES = 50_000
PATH_CHARACTERS = 1024
"""For one path in an archive. macOS cannot open a longer one."""
NAME_CHARACTERS = 16 * 1024 * 1024
"""For all the paths in an archive, including its folders."""
HEADER_BYTES = 16 * 1024
"""For one extended header in a tar, which holds a long name or attributes."""
HEADER_FIELDS = 100
ALL_HEADER_BYTES = 16 * 1024 * 1024
UNPACKED_BYTES = 256 * 1024 * 1024
"""For one archive, or for all the skills of a site. They are held in memory."""
INDEX_BYTES = 8 * 1024 * 1024
INDEX_SKILLS = 1_000
GIT_SECONDS = 600.0
PATCH_SECONDS = 60.0
PATCH_MEMORY = 2 * 1024 * 1024 * 1024
"""For git to apply or merge one patch. A small binary patch can unpack to any size."""
TRASH_DAYS = 30
