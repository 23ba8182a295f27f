"""PFX3: markers that are misplaced, wrong or missing."""
