"""With this folder on PYTHONPATH, Python cannot make links, as for most users of Windows."""

import errno
import os


def refuse(target, path, *_args, **_options):
    raise OSError(errno.EINVAL, "A required privilege is not held by the client", os.fspath(path))


if __name__ == "sitecustomize":
    os.symlink = refuse
