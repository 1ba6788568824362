"""Histories played in order, and the rules that people use instead."""
