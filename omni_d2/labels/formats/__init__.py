"""One module for each label format."""
