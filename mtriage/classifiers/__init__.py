"""Classifiers of whole pictures, and the bench that compares them."""
