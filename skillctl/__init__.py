"""Inspect and manage Agent Skills.

    catalog = skillctl.discover()
    system = skillctl.catalog_prompt(catalog.enabled())
    message = skillctl.skill_prompt(catalog, "pdf", "merge these two files")

The names in `__all__` are the public library. Every module below this one is internal.
"""

__version__ = "0.2.0"

__all__ = [
    "Catalog",
    "Finding",
    "Scope",
    "Severity",
    "Skill",
    "SkillSource",
    "SkillctlError",
    "State",
    "catalog_prompt",
    "discover",
    "parse_skill",
    "skill_prompt",
]

# Every run of the command line imports this file, so it loads nothing, not even `typing`.
TYPE_CHECKING = False

if TYPE_CHECKING:
    from skillctl.delivery.library import Catalog, discover, parse_skill
    from skillctl.delivery.prompts import SkillSource, catalog_prompt, skill_prompt
    from skillctl.errors import SkillctlError
    from skillctl.skillfile.finding import Finding, Severity
    from skillctl.skillfile.skill import Skill
    from skillctl.state.scopes import Scope, State
else:
    _MODULES = {
        "delivery.library": ("Catalog", "discover", "parse_skill"),
        "delivery.prompts": ("SkillSource", "catalog_prompt", "skill_prompt"),
        "errors": ("SkillctlError",),
        "skillfile.finding": ("Finding", "Severity"),
        "skillfile.skill": ("Skill",),
        "state.scopes": ("Scope", "State"),
    }

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
