"""Configs, their jobs, and the nights that run them."""
