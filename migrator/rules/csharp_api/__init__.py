"""The rule `csharp-api` rewrites the team's scripts for the target's C# API. `steps.py` lists its steps."""
