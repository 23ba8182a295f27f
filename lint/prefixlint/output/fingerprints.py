"""Names by which a CI service recognises a finding from one run to the next."""

import hashlib
from collections import Counter

from prefixlint.workspace.identity import fingerprint, scope
from prefixlint.workspace.pipeline import Outcome


def fingerprints(outcome: Outcome) -> list[str]:
    """Return one for each finding, all different, and none dependent on a line number."""
    seen: Counter[tuple[str, ...]] = Counter()
    names = {}
    # Copies are numbered by place, however the findings are sorted.
    for finding in sorted(outcome.findings, key=lambda finding: (finding.span, finding.code, finding.cause)):
        key = finding.cause.path, scope(finding.cause, outcome.texts), fingerprint(finding, outcome.texts)
        seen[key] += 1
        names[finding] = hashlib.sha256(ascii((key, seen[key])).encode()).hexdigest()[:32]
    return [names[finding] for finding in outcome.findings]
