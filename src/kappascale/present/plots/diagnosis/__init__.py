"""The picture of a diagnosis, and of each of its parts."""
