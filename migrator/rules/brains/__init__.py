"""The rules `brains`, `cameras` and `decision-interval` move values from old agents and brains to new components."""
