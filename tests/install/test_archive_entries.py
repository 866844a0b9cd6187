"""An archive gives what the same tree gives as a folder, whatever encodes its names."""

import io
import os
import struct
import tarfile
import zipfile
import zlib

import pytest

from skillctl import limits
from tests.helpers import Link, read_tree, skill_text, write_tree
from tests.install.support import installed, skills
from tests.needs import needs
from tests.web_server import INDEX, publish, zipped

PDF = {"SKILL.md": skill_text("pdf")}
LINK_MODE = 0o120777
FILES = {**skills("pdf"), "shared/rules.md": "Rules.", "CLAUDE.md": "Notes."}
LINKS = {
    "AGENTS.md": "CLAUDE.md",
    ".agents/skills": "../skills",
    "docs/gone": "nothing",
    "skills/pdf/rules.md": "../../shared/rules.md",
    "skills/pdf/shared": "../../shared",
    "skills/pdf/out": "../../../../secret",
    "skills/pdf/loop": "loop",
}


def tar_of(folder):
    def with_slashes(entry):
        entry.linkname = entry.linkname.replace(os.sep, "/")
        return entry

    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.add(folder, "kit", filter=with_slashes)
    return buffer.getvalue()


def added(cli, project, source):
    result = cli("add", source, "--project")
    assert result.code == 0
    files = read_tree(project / ".agents/skills")
    assert cli("remove", "pdf", "--yes").code == 0
    return files, result.text


@pytest.mark.parametrize("kind", ["zip", "tgz"])
def test_links_are_read_as_in_a_folder(cli, project, folder, kind):
    write_tree(folder, FILES | {path: Link(target) for path, target in LINKS.items()})
    write_tree(folder.parent, {"secret": "Outside."})
    wrapped = {f"kit/{path}": text for path, text in (FILES | LINKS).items()}
    modes = {f"kit/{path}": LINK_MODE for path in LINKS}
    write_tree(project, {f"a.{kind}": zipped(wrapped, modes) if kind == "zip" else tar_of(folder)})
    files, text = added(cli, project, f"a.{kind}")
    assert files == added(cli, project, folder)[0]
    assert sorted(files) == ["pdf/SKILL.md", "pdf/rules.md", "pdf/shared/rules.md"]
    assert "leads out" in text


@needs("hard links", "pipes")
def test_a_hard_link_is_a_file_and_a_pipe_is_left_out(cli, project, folder):
    write_tree(folder, PDF | {"a.sh": "run"})
    (folder / "a.sh").chmod(0o755)
    os.link(folder / "a.sh", folder / "b.sh")
    os.mkfifo(folder / "pipe")
    write_tree(project, {"a.tgz": tar_of(folder)})
    assert "not a regular file" in cli("add", "a.tgz", "--project").text
    files = read_tree(skill := project / ".agents/skills/pdf")
    assert (sorted(files), files["b.sh"]) == (["SKILL.md", "a.sh", "b.sh"], b"run")
    assert os.access(skill / "b.sh", os.X_OK)


@needs("hard links")
def test_hard_links_count_towards_the_size(cli, home, folder, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1 << 20)
    write_tree(folder, PDF | {"0": bytes(400_000)})
    for name in "123":
        os.link(folder / "0", folder / name)
    write_tree(home, {"a.tgz": tar_of(folder)})
    assert cli("add", "a.tgz", "--json").json["error"]["code"] == "limit"


def test_nothing_is_written_through_a_link(cli, home):
    write_tree(home, {"a.zip": zipped(PDF | {"x": "..", "x/y": "Through."}, {"x": LINK_MODE})})
    assert cli("add", "a.zip", "--json").json["error"]["code"] == "unsafe-path"
    assert installed(home) == []


def test_names_that_clash_outside_any_skill_do_no_harm(cli, home):
    write_tree(home, {"a.zip": zipped(skills("pdf") | {"README.md": "A", "readme.md": "a"})})
    assert cli("add", "a.zip").code == 0
    assert installed(home) == ["pdf"]


def test_a_sites_skill_may_link_only_within_itself(cli, home, site):
    links = {"same.md": "SKILL.md", "other.md": "../xlsx/SKILL.md"}
    archive = zipped(PDF | links, dict.fromkeys(links, LINK_MODE))
    publish(site, {"pdf": archive, "xlsx": skill_text("xlsx")})
    assert cli("add", site.url + INDEX).code == 0
    assert sorted(read_tree(home / ".agents/skills/pdf")) == ["SKILL.md", "same.md"]


def zip_with_name(name, code_page, *, field_for=None):
    """`field_for` is the stored name whose checksum the Unicode Path field has."""
    stored = name.encode(code_page, errors="replace")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("SKILL.md", PDF["SKILL.md"])
        info = zipfile.ZipInfo("X" * len(stored))
        if field_for:
            checksum = zlib.crc32(field_for.encode(code_page, errors="replace"))
            value = struct.pack("<BL", 1, checksum) + name.encode()
            info.extra = struct.pack("<HH", 0x7075, len(value)) + value
        archive.writestr(info, "Text.")
    return {"a.zip": buffer.getvalue().replace(b"X" * len(stored), stored)}


OTHER_PAGES = [
    ("テスト.md", "shift_jis"),
    ("表.txt", "shift_jis"),
    ("本.txt", "shift_jis"),
    ("note表.md", "shift_jis"),
    ("ПЛАН.md", "cp866"),
    ("база.md", "cp866"),
]


@pytest.mark.parametrize(("name", "code_page"), [*OTHER_PAGES, ("план.md", "ascii")])
def test_the_unicode_path_field_gives_the_name(cli, home, name, code_page):
    write_tree(home, zip_with_name(name, code_page, field_for=name))
    assert cli("add", "a.zip").code == 0
    assert sorted(read_tree(home / ".agents/skills/pdf")) == ["SKILL.md", name]


@pytest.mark.parametrize("field_for", [None, "before a rename"])
@pytest.mark.parametrize(("name", "code_page"), OTHER_PAGES)
def test_without_it_the_cause_is_named(cli, home, name, code_page, field_for):
    write_tree(home, zip_with_name(name, code_page, field_for=field_for))
    assert (
        "how its file names are encoded" in cli("add", "a.zip", "--json").json["error"]["message"]
    )
    assert installed(home) == []


@pytest.mark.parametrize("name", ["resume-café.md", "Übersicht.md", "señal.md"])
def test_the_formats_own_code_page_is_read(cli, home, name):
    write_tree(home, zip_with_name(name, "cp437"))
    assert cli("add", "a.zip").code == 0
    assert name in read_tree(home / ".agents/skills/pdf")
