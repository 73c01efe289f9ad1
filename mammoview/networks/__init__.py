"""The papers' architectures as plain modules: no files and no preprocessing."""
