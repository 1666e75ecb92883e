"""Draws synthetic overlays from a catalogue."""
