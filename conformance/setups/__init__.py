"""Whole setups, each made from a seed, on which skillctl and a real program must agree."""
