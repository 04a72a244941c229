"""Each module here is one subcommand of `migrate-model`."""
