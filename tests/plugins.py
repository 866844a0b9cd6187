"""A small plugin, installed in the files in which Claude Code and Codex record one."""

import json

from skillctl.agents import AGENTS
from skillctl.catalog.snapshot import Snapshot
from skillctl.env import Env
from tests.helpers import skill_text, split_command, write_tree

CLAUDE, CODEX = BOTH = ("claude-code", "codex")
HOOKS = {"hooks/hooks.json": '{"hooks": {"SessionStart": [{"hooks": []}]}}'}


def kit_files(skills=("alpha", "beta"), version="1.0.0", name="kit"):
    manifest = json.dumps({"name": name, "version": version})
    contents = {f"skills/{skill}/SKILL.md": skill_text(skill) for skill in skills}
    return {".claude-plugin/plugin.json": manifest, **contents}


def marketplace_files(files, name="kit", shop="shop"):
    listing = {"name": shop, "plugins": [{"name": name, "source": f"./{name}"}]}
    own = {f"{name}/{path}": content for path, content in files.items()}
    return {".claude-plugin/marketplace.json": json.dumps(listing), **own}


def install_plugin(home, agent, files=None, *, shop="shop", git=None):
    """From the folder `shop` beside the home folder, or with `git` from (URL, commit)."""
    files = files or kit_files()
    manifest = json.loads(files[".claude-plugin/plugin.json"])
    name, plugin_id = manifest["name"], f"{manifest['name']}@{shop}"
    folder = home / f".{agent.removesuffix('-code')}"
    root = write_tree(folder / "plugins/cache" / shop / name / manifest["version"], files)
    clone = folder / (".tmp" if agent == CODEX else "plugins") / "marketplaces" / shop
    market = write_tree(clone if git else home.parent / shop, marketplace_files(files, name, shop))
    url, commit = git or (None, None)
    if agent == CODEX:
        source = f"source_type = 'local'\nsource = '{market}'"
        if git:
            source = f"source_type = 'git'\nsource = '{url}'\nlast_revision = '{commit}'"
        with (folder / "config.toml").open("a", encoding="utf-8", newline="") as config:
            config.write(f"[marketplaces.{shop}]\n{source}\n")
            config.write(f'[plugins."{plugin_id}"]\nenabled = true\n')
        return
    source = {"source": "git", "url": url} if git else {"source": "directory", "path": str(market)}
    install = {"installPath": str(root), "gitCommitSha": commit}
    _add(folder / "settings.json", "enabledPlugins", {plugin_id: True})
    _add(folder / "plugins/installed_plugins.json", "plugins", {plugin_id: [install]})
    _add(folder / "plugins/known_marketplaces.json", shop, {"source": source})


def _add(file, key, values):
    document = json.loads(file.read_text("utf-8")) if file.exists() else {}
    document.setdefault(key, {}).update(values)
    file.write_bytes(json.dumps(document).encode())


def offered(agent):
    """The names that an agent's model is told of here."""
    view = Snapshot(Env.from_process()).view(AGENTS[agent])
    return sorted(copy.name for copy in view.offered())


def printed_commands(result):
    """The arguments of each skillctl command that stands on a line of its own."""
    lines = (line.strip().removeprefix("hint: ") for line in (result.out + result.err).splitlines())
    return [split_command(line)[1:] for line in lines if line.startswith("skillctl ")]
