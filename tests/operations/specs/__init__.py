"""One file a family of operations, each with a list named `SPECS`."""
