"""Beliefs: each turns results into draws of the mix."""
