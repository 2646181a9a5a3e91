"""The public data sets, each in the layout of its official download."""
