"""The contract and the registry, then a folder for each family of methods."""
