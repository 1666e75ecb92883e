"""What a sheet means, worked out from its marks without pixels: links, names and the plan in words."""
