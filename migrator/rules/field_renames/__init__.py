"""The rule `field-renames` gives each component the fields that the target release has."""
