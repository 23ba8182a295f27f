"""What each variable holds at each point of a function, worked out from syntax alone."""
