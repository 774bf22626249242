"""Judging and choosing models: splits, cross-validation and searches."""
