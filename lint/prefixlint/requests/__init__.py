"""Finds requests and prompts: SDK calls, HTTP bodies, frameworks, and what is known by its shape alone."""
