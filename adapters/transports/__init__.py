"""Ways of moving bytes to and from an environment."""
