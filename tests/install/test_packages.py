"""`pypi:` and `npm:` sources: the skills inside the packages that a project has installed."""

import json
import shutil
from base64 import urlsafe_b64encode
from hashlib import sha256

import pytest

from skillctl.install.foreign_copies import npx_hash
from tests.helpers import Link, read_tree, skill_text, write_tree

SITE = ".venv/lib/python3.12/site-packages"
SKILLS = ".agents/skills"


def wheel(site, name="chart-kit", version="1.0", skills=("demo",), body="One.\n"):
    """Lay a package out as an installer does, in place of any other version."""
    module = name.replace("-", "_")
    for old in site.glob(f"{module}*"):
        shutil.rmtree(old)
    files = {f"{module}/{SKILLS}/{one}/SKILL.md": skill_text(one, body=body) for one in skills}
    files[f"{module}/__init__.py"] = "raise SystemExit('imported')\n"
    record = "".join(f"{path},,\n" for path in files)
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    info = f"{module}-{version}.dist-info"
    write_tree(site, files | {f"{info}/METADATA": metadata, f"{info}/RECORD": record})
    return site / info


def module(folder, version="1.0.0", skills=("skills/demo",), body="One.\n"):
    shutil.rmtree(folder, ignore_errors=True)
    files = {
        f"{path}/SKILL.md": skill_text(path.split("/")[-1].strip(".") or "demo", body=body)
        for path in skills
    }
    return write_tree(folder, files | {"package.json": json.dumps({"version": version})})


def lock(project):
    return json.loads((project / ".skillctl/lock.json").read_text("utf-8"))


def origins(project):
    skills = lock(project)["skills"]
    return {
        name: (entry["source"], entry.get("version"), entry["path"])
        for name, entry in skills.items()
    }


def body_of(project, name="demo"):
    return (project / SKILLS / name / "SKILL.md").read_text("utf-8").rpartition("---\n")[2]


@pytest.fixture(params=["pypi:chart-kit", "npm:@acme/chart-kit"])
def source(request):
    return request.param


@pytest.fixture
def install(source, project):
    def install(version, body="One.\n", skills=("demo",)):
        if source.startswith("pypi:"):
            wheel(project / SITE, version=version, body=body, skills=skills)
        else:
            paths = [f"skills/{name}" for name in skills]
            module(project / "node_modules/@acme/chart-kit", version, paths, body)

    return install


def test_update_follows_the_installed_version(cli, project, source, install):
    install("1.0.0")
    assert f"{source} at 1.0.0" in cli("add", source, "--project").out
    assert origins(project)["demo"][:2] == (source, "1.0.0")
    assert not any(word in str(lock(project)) for word in ("node_modules", ".venv", str(project)))
    install("2.0.0", "Two.\n")
    assert cli("update", "--check").code == 1
    assert "1.0.0 → 2.0.0" in cli("update", source, "--yes").out
    assert body_of(project) == "Two.\n"
    install("2.0.1", "Two.\n")
    assert cli("update", "--check").code == 0
    assert cli("update", "--yes").code == 0
    assert cli("show", "demo", "--json").json["skill"]["origin"]["version"] == "2.0.1"


def test_a_patch_lasts_through_an_upgrade(cli, project, source, install):
    install("1.0.0", "One.\n\na\nb\nc\n")
    assert cli("add", source).code == 0
    with (project / SKILLS / "demo/SKILL.md").open("a", encoding="utf-8", newline="") as file:
        file.write("Ours.\n")
    assert cli("patch", "demo").code == 0
    install("2.0.0", "Two.\n\na\nb\nc\n")
    assert cli("update", "--yes").code == 0
    assert body_of(project) == "Two.\n\na\nb\nc\nOurs.\n"


def test_sync_says_what_to_install(cli, project, source, install):
    install("1.0.0")
    assert cli("add", source).code == 0
    for folder in (".agents", ".venv", "node_modules"):
        shutil.rmtree(project / folder, ignore_errors=True)

    def error():
        found = cli("sync", "--json").json["error"]
        assert "chart-kit==1.0.0" in found["hint"] or "chart-kit@1.0.0" in found["hint"]
        return found["code"]

    assert error() == "package-not-installed"
    for skills in (["demo"], ["other"], []):
        install("2.0.0", "Two.\n", skills)
        assert error() == "package-version"
    install("1.0.1")  # Another version will do if it has the locked files.
    assert cli("sync").code == 0
    assert body_of(project) == "One.\n"


def test_update_keeps_the_skill_of_an_absent_package(cli, project, source, install):
    install("1.0.0")
    assert cli("add", source).code == 0
    shutil.rmtree(project / (".venv" if source.startswith("pypi") else "node_modules"))
    assert "is not installed" in cli("update", "--yes").err
    assert body_of(project) == "One.\n"


def test_the_lock_has_the_higher_version_only_with_a_package(cli, project, source, install):
    install("1.0.0")
    write_tree(project, {"kit/SKILL.md": skill_text("own")})
    assert cli("add", "./kit", "--project").code == cli("add", source).code == 0
    assert lock(project)["version"] == 2
    assert cli("remove", "demo", "--yes").code == 0
    assert lock(project)["version"] == 1
    assert cli("undo", "--yes").code == 0
    assert origins(project)["demo"][:2] == (source, "1.0.0")


@pytest.mark.parametrize("flags", [["--global"], ["--ref", "v1"], ["--link"]])
def test_what_a_package_cannot_do(cli, home, project, source, install, flags):
    install("1.0.0")
    assert cli("add", source, *flags).code != 0
    assert not (home / SKILLS).exists()
    assert not (project / SKILLS).exists()


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("npm:x", "npm install x"),
        ("pypi:x", "pip install x"),
        ("npm:@a/x@1.2", "give npm:@a/x,"),
        ("pypi:x[all]==1", "give pypi:x,"),
        ("npm:../x", "not a package's name"),
        ("npm:", "not a package's name"),
        ("npm:*", "names no dependency"),
        ("pypi:*", "names no dependency"),
    ],
)
def test_a_package_is_never_an_ssh_host(cli, project, monkeypatch, typed, words):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    assert words in " ".join(cli("add", typed).err.split())


def test_every_spelling_of_a_python_name(cli, project):
    wheel(project / SITE)
    assert cli("add", "PyPI:Chart_.Kit").code == 0
    assert origins(project) == {"demo": ("pypi:chart-kit", "1.0", f"chart_kit/{SKILLS}/demo")}


def test_which_python_environment_is_read(cli, home, project, monkeypatch):
    for version, (variable, site) in enumerate(
        [
            ("CONDA_PREFIX", home / "conda/lib/python3.11/site-packages"),
            ("VIRTUAL_ENV", home / "active/Lib/site-packages"),
            (None, project / "backend" / SITE),
            (None, project / SITE),
            ("UV_PROJECT_ENVIRONMENT", project / "env/lib/python3.13/site-packages"),
        ]
    ):
        wheel(site, version=str(version))
        if variable:
            monkeypatch.setenv(variable, str(site.parents[1 if site.parent.name == "Lib" else 2]))
        assert cli("add", "pypi:chart-kit", "--list", "--json").json["version"] == str(version)


def test_an_editable_install(cli, project):
    info = wheel(project / SITE, skills=())
    origin = {"url": (project / "lib").as_uri(), "dir_info": {"editable": True}}
    write_tree(info, {"direct_url.json": json.dumps(origin)})
    skill = f"lib/src/chart_kit/{SKILLS}/demo"
    files = {f"{skill}/{name}": skill_text() for name in ("SKILL.md", ".env", "keys.txt")}
    files |= {f"lib/{SKILLS}/for-developers/SKILL.md": skill_text("for-developers")}
    write_tree(project, files | {".gitignore": "keys.txt\n"})
    assert cli("add", "pypi:chart-kit").code == 0
    assert list(read_tree(project / SKILLS)) == ["demo/SKILL.md"]
    assert origins(project)["demo"][2] == f"chart_kit/{SKILLS}/demo"


def test_an_ignored_environment_gives_whole_skills_without_bytecode(cli, project):
    wheel(project / SITE)
    files = {"run.py": "", "__pycache__/run.pyc": ""}
    write_tree(project / SITE / f"chart_kit/{SKILLS}/demo", files)
    write_tree(project, {".venv/.gitignore": "*\n"})
    assert cli("add", "pypi:chart-kit").code == 0
    assert set(read_tree(project / SKILLS)) == {"demo/SKILL.md", "demo/run.py"}


@pytest.mark.parametrize(
    "files",
    [
        {
            "pyproject.toml": 'project.dependencies = ["A_a[x]>=1", "absent"]\n'
            'dependency-groups.dev = ["b"]'
        },
        {"pyproject.toml": '[tool.poetry]\ndependencies.a-a = "1"\ngroup.x.dependencies.b = "1"'},
        {"requirements.txt": "-r other.txt\n# c\na.a==1 \\\n  --hash=sha256:0\nb  # why\n"},
        {
            "pyproject.toml": 'tool.uv.workspace = {members = ["libs/*"], exclude = ["libs/old"]}',
            "libs/new/pyproject.toml": 'project.dependencies = ["a-a", "b"]',
            "libs/old/pyproject.toml": 'project.dependencies = ["c"]',
        },
    ],
)
def test_all_direct_python_dependencies(cli, project, files):
    for name in ("a-a", "b", "c"):
        wheel(project / SITE, name, skills=[f"use-{name}"])
    write_tree(project, files)
    assert cli("add", "pypi:*").code == 0
    assert origins(project) == {
        "use-a-a": ("pypi:a-a", "1.0", f"a_a/{SKILLS}/use-a-a"),
        "use-b": ("pypi:b", "1.0", f"b/{SKILLS}/use-b"),
    }
    wheel(project / SITE, "b", "2.0", ["use-b"], "Two.\n")
    assert cli("update", "pypi:*", "--yes").code == 0
    assert body_of(project, "use-b") == "Two.\n"


def test_where_an_npm_package_keeps_skills(cli, project):
    places = ["skills/a", "dist/skills/b", f"{SKILLS}/c", "docs/d", "node_modules/x/skills/e"]
    module(project / "node_modules/@acme/kit", skills=places)
    module(project / "node_modules/one", skills=[".", "node_modules/x"])
    module(project / "node_modules/indirect", skills=["skills/f"])
    manifest = {"dependencies": {"@acme/kit": "1", "../x": "1"}, "devDependencies": {"one": "1"}}
    write_tree(project, {"package.json": json.dumps(manifest)})
    result = cli("add", "npm:*")
    assert "npm:@acme/kit at 1.0.0" in result.out
    assert "npm:one at 1.0.0" in result.out
    assert origins(project) == {
        **{path[-1]: ("npm:@acme/kit", "1.0.0", path) for path in places[:3]},
        "demo": ("npm:one", "1.0.0", "."),
    }
    installed = read_tree(project / SKILLS)
    assert not any("node_modules" in path for path in installed)
    shutil.rmtree(project / SKILLS)
    assert cli("sync").code == 0
    assert read_tree(project / SKILLS) == installed


def test_a_pnpm_workspace(cli, project):
    store = module(project / "node_modules/.pnpm/kit@1.0.0/node_modules/kit")
    own = module(project / "libs/own", None, ["dist/skills/ours"])
    manifest = {"dependencies": {"kit": "1", "own": "workspace:*"}}
    files = {
        ".gitignore": "node_modules\ndist\n",
        "pnpm-workspace.yaml": "packages: ['apps/**', 'libs/*', '../*']",
        "apps/web/package.json": json.dumps(manifest),
        "apps/web/node_modules/kit": Link(store),
        "apps/web/node_modules/own": Link(own),
        "libs/own/dist/skills/ours/notes.md": "Notes.\n",
    }
    write_tree(project, files)
    assert cli("add", "npm:*").code == 0
    assert origins(project) == {
        "demo": ("npm:kit", "1.0.0", "skills/demo"),
        "ours": ("npm:own", None, "dist/skills/ours"),
    }
    assert (project / SKILLS / "ours/notes.md").exists()


def test_nothing_outside_a_package_is_copied(cli, home, project):
    outside = write_tree(home / "outside", {"SKILL.md": skill_text("outside")})
    links = {"skills/outside": Link(outside), "skills/demo/out.md": Link(outside / "SKILL.md")}
    write_tree(
        module(project / "node_modules/kit"), links | {"skills/demo/in.md": Link("SKILL.md")}
    )
    info = wheel(project / SITE, skills=())
    write_tree(project, {f"x/{SKILLS}/a/SKILL.md": skill_text("a")})
    write_tree(info, {"RECORD": f"../../../../x/{SKILLS}/a/SKILL.md,,\n"})
    assert cli("add", "npm:kit").code == 0
    assert "a package keeps its skills in" in cli("add", "pypi:chart-kit").err
    assert set(read_tree(project / SKILLS)) == {"demo/SKILL.md", "demo/in.md"}


def test_damaged_metadata_is_named(cli, project):
    write_tree(project, {"node_modules/kit/package.json": "{"})
    write_tree(wheel(project / SITE), {"RECORD": b"\xff"})
    for typed in ("npm:kit", "pypi:chart-kit"):
        assert cli("add", typed, "--json").json["error"]["code"] == "damaged-file"


def test_a_link_into_a_cache_counts_only_with_its_recorded_hash(cli, home, project):
    info, skill = wheel(project / SITE, skills=()), f"chart_kit/{SKILLS}/demo"
    cache = write_tree(home / "cache", {"SKILL.md": skill_text(), "other.md": "Mine.\n"})
    write_tree(project / SITE / skill, {file.name: Link(file) for file in cache.iterdir()})
    digest = urlsafe_b64encode(sha256(skill_text().encode()).digest()).decode().rstrip("=")
    record = "".join(f"{skill}/{file.name},sha256={digest},1\n" for file in cache.iterdir())
    write_tree(info, {"RECORD": record})
    assert cli("add", "pypi:chart-kit").code == 0
    assert read_tree(project / SKILLS) == {"demo/SKILL.md": skill_text().encode()}


def test_a_checkout_outside_the_project_needs_consent(cli, home, project):
    write_tree(project, {"node_modules/kit": Link(module(home / "kit"))})
    assert cli("add", "npm:kit").code == 0
    shutil.rmtree(project / SKILLS)
    assert "from outside it: npm:kit" in " ".join(cli("sync").err.split())
    assert not (project / SKILLS).exists()
    assert cli("sync", "--yes").code == 0


@pytest.mark.parametrize("copy", ["same", "older", "link", "none"])
def test_adopting_what_another_installer_took_from_node_modules(cli, project, copy):
    package = module(project / "node_modules/@acme/kit")
    skill = package / "skills/demo"
    record = {"source": "@acme/kit", "sourceType": "node_modules"}
    record["computedHash"] = npx_hash(read_tree(skill))
    write_tree(
        project, {"skills-lock.json": json.dumps({"version": 1, "skills": {"demo": record}})}
    )
    if copy == "link":
        write_tree(project / SKILLS, {"demo": Link(skill)})
    elif copy != "none":
        shutil.copytree(skill, project / SKILLS / "demo")
    if copy == "older":
        module(package, "2.0.0", body="Two.\n")
    assert cli("adopt").code == 0
    version = None if copy == "older" else "1.0.0"
    assert origins(project) == {"demo": ("npm:@acme/kit", version, "skills/demo")}
    module(package, "3.0.0", body="Three.\n")
    assert cli("update", "--yes").code == 0
    assert body_of(project) == "Three.\n"
    assert (skill / "SKILL.md").exists()


def test_adopting_a_package_that_package_json_names(cli, project):
    module(project / "node_modules/@acme/kit")
    write_tree(project, {"package.json": json.dumps({"skills": ["npm:@acme/kit"]})})
    assert cli("adopt").code == 0
    assert origins(project) == {"demo": ("npm:@acme/kit", "1.0.0", "skills/demo")}


def test_following_all_dependencies(cli, project):
    def depend_on(*names):
        write_tree(project, {"package.json": json.dumps({"dependencies": dict.fromkeys(names)})})

    for name in "abc":
        module(project / f"node_modules/{name}", skills=[f"skills/use-{name}"])
    depend_on("a", "b")
    assert cli("add", "npm:*", "--follow").code == 0
    assert cli("sync", "--check").code == 0
    depend_on("a", "c")
    assert cli("update", "--yes").code == 0
    assert set(origins(project)) == {"use-a", "use-c"}
    shutil.rmtree(project / "node_modules/c")
    assert cli("update", "--yes", "--json").json["error"]["code"] == "package-not-installed"
    assert set(origins(project)) == {"use-a", "use-c"}
