"""Placed overlays as GeoJSON and KMZ."""
