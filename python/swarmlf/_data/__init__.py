"""Entries in memory: `Ratings`, and the ids, frames and dense tables that they come from."""
