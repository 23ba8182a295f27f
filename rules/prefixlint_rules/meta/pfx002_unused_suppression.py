"""An ignore comment hides nothing.

## What it finds

A `# prefixlint: ignore[...]` comment that matches no finding, or that names no known rule. A comment for a rule
that was not run is left alone.

## Why it costs

A stale comment hides the next real fault on its line, and a misspelt one does not do what its author thinks.

## Example

```python
SYSTEM = "Be brief."  # prefixlint: ignore[clock-in-prefix]
```

## Remedy

Delete the comment, or correct the name.

```python
SYSTEM = "Be brief."
```
"""

# Only the whole run knows what a comment has hidden, so `prefixlint.workspace.suppressions` makes these findings.
