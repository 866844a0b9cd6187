"""Planning `tidy`: one real copy of each skill in the shared folder, and links to it.

`merges` decides what becomes of each name's copies. Three checks then say what that would break:
`mentions` for paths, `tracking` for git, and `effects` for agents. `plan` adds a link where that
is enough, and otherwise leaves the name alone.
"""
