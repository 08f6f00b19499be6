"""The building blocks of a self-contained HTML page. They know nothing of detection."""
