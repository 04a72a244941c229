"""Agents as Unity would assemble them, and whether their models fit them."""

from migrator.agents.assembly import AssembledAgent, Assembler

__all__ = ["AssembledAgent", "Assembler"]
