"""The action's scripts run in the checked repository, and must run none of its files."""

import os
import subprocess
import sys
import zipfile

import pytest
import yaml

from tests.helpers import ROOT, write_skill, write_tree
from tests.needs import needs

pytestmark = pytest.mark.slow

STEPS = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))["runs"]["steps"]
MODULES = ["logging", "venv", "pip", "runpy", "sitecustomize", "skillctl", "re"]
# It stands in for skillctl, which pip could not build without a network.
WHEEL = {
    "skillctl.py": "import logging\ndef run():\n    print('checked')\n",
    "skillctl-0.dist-info/METADATA": "Metadata-Version: 2.1\nName: skillctl\nVersion: 0\n",
    "skillctl-0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "skillctl-0.dist-info/entry_points.txt": "[console_scripts]\nskillctl = skillctl:run\n",
    "skillctl-0.dist-info/RECORD": "",
}


@needs("scripts")
def test_no_file_of_the_checked_repository_runs(home, project):
    ran, wheel = home / "ran", home / "skillctl-0-py3-none-any.whl"
    write_skill(project / "skills")
    write_tree(project, {f"{name}.py": f"open({str(ran)!r}, 'w').close()\n" for name in MODULES})
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, text in WHEEL.items():
            archive.writestr(name, text)
    variables = {
        **os.environ,
        "PYTHON": os.path.realpath(sys.executable),
        "PYTHONPATH": str(project),
        "RUNNER_TEMP": str(home),
        "GITHUB_ACTION_PATH": str(wheel),
        "PIP_NO_INDEX": "1",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    }
    for step in (step for step in STEPS if "run" in step):
        command = ["bash", "-eo", "pipefail", "-c", step["run"]]
        done = subprocess.run(
            command, env=variables, capture_output=True, encoding="utf-8", check=False
        )
        assert not ran.exists(), step["name"]
        assert done.returncode == 0, done.stderr
    assert done.stdout == "checked\n"
