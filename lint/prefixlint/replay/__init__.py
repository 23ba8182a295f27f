"""A model of the providers' prompt caches, which explains the misses in real requests.

    log -> dialects -> prompt -> cache -> diagnosis -> outcome -> totals, text, document

It is built from the providers' documentation. It shares only the table of models with the static engine.
"""
