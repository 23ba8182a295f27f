"""What replay found, in words, as a chart and as JSON."""
