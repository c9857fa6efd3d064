"""The policy `curious`: planning for information."""
