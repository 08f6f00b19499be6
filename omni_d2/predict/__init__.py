"""Prediction on images, folders and videos, into a folder of results."""
