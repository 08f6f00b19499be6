"""Tells from pixels what kind of camera took some pictures. It knows no detector."""
