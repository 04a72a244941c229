"""Assembles agents as Unity would, and tells whether their models fit them."""

from migrator.agents.assembly import AssembledAgent, Assembler

__all__ = ["AssembledAgent", "Assembler"]
