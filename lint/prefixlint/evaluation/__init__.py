"""Works out, on demand, the symbolic value of any expression in the project. It knows no rule and no provider."""
