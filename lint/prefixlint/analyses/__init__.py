"""Questions that several rules ask of a layout."""
