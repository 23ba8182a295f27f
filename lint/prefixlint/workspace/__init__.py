"""Everything around the analysis: which files, under which settings, and which findings are wanted."""
