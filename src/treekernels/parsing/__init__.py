"""Text to dependency parses, with Stanza or spaCy."""
