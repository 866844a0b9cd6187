"""Reading and editing the JSONC, TOML and YAML files in which agents keep their settings."""
