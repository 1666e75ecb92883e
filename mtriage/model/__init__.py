"""What every layer agrees on: marks, label sets and results. Nothing here imports numpy."""
