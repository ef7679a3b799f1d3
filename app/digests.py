"""Digests that tell whether two things are the same."""

import hashlib


def sha256_of(content: object) -> str:
    """Return the digest of a text, or of plain values that print the same in every process."""
    return hashlib.sha256(str(content).encode()).hexdigest()
