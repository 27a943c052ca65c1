"""The `gramian` command."""
