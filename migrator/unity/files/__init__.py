"""Lists and reads a project's files, as they are on disk or as a plan would leave them."""
