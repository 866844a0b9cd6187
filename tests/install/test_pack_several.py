import zipfile

from tests.helpers import write_skill, write_tree


def test_each_skill_gets_a_zip_and_one_undo_takes_them_back(cli, project):
    folders = [write_skill(project / "skills", name) for name in "ab"]
    write_tree(project, {"skills/README.md": ""})
    result = cli("pack", *folders, folders[0], "skills/README.md", "-o", "dist", "--json")
    assert result.code == 0
    assert [skill["name"] for skill in result.json["skills"]] == ["a", "b"]
    for name in "ab":
        with zipfile.ZipFile(project / "dist" / f"{name}.zip") as archive:
            assert archive.namelist() == [f"{name}/SKILL.md"]
    assert cli("undo", "--yes").code == 0
    assert not list(project.rglob("*.zip"))


def test_a_refused_skill_stops_no_other(cli, project):
    bad, good = write_skill(project, "bad", description=""), write_skill(project, "good")
    result = cli("pack", bad, good, write_skill(project / "more", "good", body="Other.\n"))
    assert result.code == 1
    assert "cannot pack bad" in result.text
    assert "both named good" in result.text
    assert [file.name for file in project.glob("*.zip")] == ["good.zip"]


def test_several_skills_do_not_share_a_zip(cli, project):
    result = cli("pack", write_skill(project, "a"), write_skill(project, "b"), "-o", "all.zip")
    assert result.code == 2
    assert not (project / "all.zip").exists()
