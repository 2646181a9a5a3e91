"""One module for each table or figure of the two papers."""
