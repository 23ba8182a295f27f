"""Runs the analysis over a project: one unit of work per file that mentions a prompt."""
