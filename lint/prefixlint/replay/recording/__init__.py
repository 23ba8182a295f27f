"""What the recorder needs to play a provider: the calls that it knows, its replies, and keeping the rest offline."""
