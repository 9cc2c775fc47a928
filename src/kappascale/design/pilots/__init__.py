"""The latent model of ordered ratings, and its fit to a pilot."""
