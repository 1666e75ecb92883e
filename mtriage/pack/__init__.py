"""Model packs, and reading symbols with one. Public: plugins may import these modules."""
