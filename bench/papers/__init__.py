"""The experiments of the PLFA and PSLF papers. docs/papers.md has the commands and the results."""
