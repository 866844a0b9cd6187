"""Runs with_mounts.py in a user and mount namespace of its own, where it may mount."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT
from tests.needs import needs, skip_for

pytestmark = pytest.mark.slow

UNSHARE = ["unshare", "--user", "--map-root-user", "--mount"]


@needs("mounts")
def test_with_real_mounts(tmp_path):
    tests = Path(__file__).with_name("with_mounts.py")
    options = ["-q", "-p", "no:cacheprovider", "--basetemp", tmp_path / "inner"]
    command = [*UNSHARE, sys.executable, "-m", "pytest", *options, tests]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stdout
    if "skipped" in done.stdout:
        skip_for("mounts")
