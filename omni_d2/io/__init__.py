"""Documents, images, videos and output folders. Nothing here imports torch."""
