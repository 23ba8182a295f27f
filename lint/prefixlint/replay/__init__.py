"""A model of the providers' prompt caches, which explains the misses in real requests and names their lines.

    logs -> dialects -> prompt -> cache -> diagnosis -> comparison -> outcome -> totals, causes (lines) -> report

The model is built from the providers' documentation, and shares only the table of models with the static engine.
`recording` holds what the recorder needs to play a provider.
"""
