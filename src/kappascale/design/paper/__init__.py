"""Archer and Reccius's curve: kappa against the number of categories."""
