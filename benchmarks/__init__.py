"""Commands that measure the product. The docs hold their figures."""
