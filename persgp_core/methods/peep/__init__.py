"""PEEP: personalised perturbation profiles (Menche et al. 2017)."""
