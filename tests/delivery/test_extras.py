import json
import subprocess
import sys
from importlib.metadata import Distribution

import pytest

from skillctl.cli.extras import install_command
from tests.helpers import write_tree

PIP = [sys.executable, "-m", "pip", "install"]
METADATA = "Name: skillctl\nRequires-Dist: rich\nRequires-Dist: mcp<3,>=2.4; extra == 'mcp'\n"


def command(root, origin, files=None, extras=("mcp",)):
    records = {"METADATA": METADATA, "direct_url.json": json.dumps(origin), **(files or {})}
    return install_command(Distribution.at(write_tree(root, records)), root, list(extras))


@pytest.mark.parametrize(
    ("origin", "wanted"),
    [
        (
            {"url": "https://me:secret@git.example/s.git?key=secret", "vcs_info": {"vcs": "git"}},
            "skillctl[mcp] @ git+https://git.example/s.git",
        ),
        (
            {
                "url": "ssh://git@git.example:22/s.git",
                "vcs_info": {"vcs": "git", "requested_revision": "v1"},
                "subdirectory": "cli",
            },
            "skillctl[mcp] @ git+ssh://git@git.example:22/s.git@v1#subdirectory=cli",
        ),
        (
            {"url": "file:///srv/s", "vcs_info": {"vcs": "git"}},
            "skillctl[mcp] @ git+file:///srv/s",
        ),
        ({"url": "file:///since/deleted", "dir_info": {}}, "mcp<3,>=2.4"),
        ({}, "mcp<3,>=2.4"),
    ],
)
def test_the_command_names_where_skillctl_came_from(tmp_path, origin, wanted):
    assert command(tmp_path, origin) == [*PIP, wanted]


@pytest.mark.parametrize(
    ("files", "installer"),
    [
        ({}, PIP),
        ({"INSTALLER": "uv"}, ["uv", "pip", "install", "--python", sys.executable]),
        ({"INSTALLER": "uv", "uv-receipt.toml": ""}, ["uv", "tool", "install", "--force"]),
        ({"pipx_metadata.json": "{}"}, ["pipx", "install", "--force"]),
    ],
)
def test_the_command_uses_the_same_installer(tmp_path, files, installer):
    root = tmp_path / "my code"
    origin = {"url": root.as_uri(), "dir_info": {"editable": True}}
    words = command(root, origin, files, extras=["mcp", "ui"])
    assert words == [*installer, "--editable", f"{root}[mcp,ui]"]


@pytest.mark.parametrize(
    ("name", "package", "extra"), [("serve", "mcp", "mcp"), ("ui", "textual", "ui")]
)
def test_a_missing_extra_is_explained(name, package, extra):
    script = (
        f"import sys; sys.modules[{package!r}] = None\n"
        f"from skillctl.cli.main import main; sys.exit(main([{name!r}]))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, encoding="utf-8", check=False
    )
    assert (done.returncode, done.stdout) == (1, "")
    error, hint = done.stderr.splitlines()
    assert error.startswith(f"error: skillctl {name} needs the {extra} extra")
    assert hint.startswith("hint: install it with: ")
