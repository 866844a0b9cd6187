"""What Wine 8 lacks, made good in every Python that windows.sh starts."""

import _winapi
import ntpath
import os
import sys

sys.modules["_wmi"] = None  # platform.uname() would call a function that Wine lacks.
del _winapi.CopyFile2  # So would shutil.copy2().


def _refuse_link(target, path, *_args, **_options):
    """Wine reports success and makes nothing. This is Windows without Developer Mode."""
    message = "A required privilege is not held by the client"
    raise OSError(22, message, os.fspath(target), 1314, os.fspath(path))


os.symlink = _refuse_link


def _final_path(path, ask_wine=ntpath._getfinalpathname):
    """Wine cannot give a long one. With no links, it is the absolute path."""
    try:
        return ask_wine(path)
    except OSError as error:
        if error.winerror != 234:  # ERROR_MORE_DATA
            raise
        return "\\\\?\\" + ntpath.abspath(path)


ntpath._getfinalpathname = _final_path
