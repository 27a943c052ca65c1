"""The fastest way that each other library has of doing each job."""
