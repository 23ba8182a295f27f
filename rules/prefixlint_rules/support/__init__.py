"""What the rules share: the form of a report, its trace, and its advice."""
