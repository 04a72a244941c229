"""A team's own renames: what migrate.toml and the scripts ask for, and what that means for each saved value."""
