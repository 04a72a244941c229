"""The subcommands of `migrate-model`, one to a module."""
