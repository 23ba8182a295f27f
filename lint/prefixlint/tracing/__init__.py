"""Follows each cause forwards to each prompt, with no budget. It knows no rule and no provider."""
