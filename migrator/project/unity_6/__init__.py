"""Finds the code that Unity 6 does not compile. The rule `unity-6` mends some of it, and a check reports the rest."""
