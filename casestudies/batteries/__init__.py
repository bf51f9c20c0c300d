"""Thirty prosumers with batteries: a game with too many coalitions to list, given by its model."""
