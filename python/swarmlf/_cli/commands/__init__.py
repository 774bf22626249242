"""A module for each command: its docstring is the help, beside `add_flags` and `run`."""
