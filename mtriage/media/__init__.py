"""Decoding, ink and geometry. Public: plugins may import these modules."""
