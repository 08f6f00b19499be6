"""Views: other cameras at the same place, and how images and detections get there and back."""
