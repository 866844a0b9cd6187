"""With this folder on PYTHONPATH, Python can make neither links nor junctions."""

import errno
import os
import sys


def refuse(target, path, *_args, **_options):
    raise OSError(errno.EINVAL, "A required privilege is not held by the client", os.fspath(path))


MAKERS = [(os, "symlink")]
if sys.platform == "win32":
    import _winapi

    MAKERS.append((_winapi, "CreateJunction"))

if __name__ == "sitecustomize":
    for module, name in MAKERS:
        setattr(module, name, refuse)
