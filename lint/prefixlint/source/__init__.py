"""Files, their text and their syntax trees."""
