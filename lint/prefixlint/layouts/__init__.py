"""A request as the provider will see it: its parts in order, its breakpoints, and how often each part changes."""
