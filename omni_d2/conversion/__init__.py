"""New data sets from old ones: in another label format, or through another camera."""
