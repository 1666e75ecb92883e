"""The names of the folders that mtriage keeps within a results folder."""

PRIVATE_FOLDER = ".mtriage"
PREVIEWS = "previews"
ORIGINALS = "originals"
CAPTURES = "captures"
