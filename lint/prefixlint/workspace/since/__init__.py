"""`--since`: the working tree, compared with an earlier commit."""
