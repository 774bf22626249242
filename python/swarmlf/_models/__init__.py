"""Estimators, each of which holds one fitted model."""
