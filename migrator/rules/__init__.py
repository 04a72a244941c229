"""One module per migration. Rules plan edits; they write nothing."""
