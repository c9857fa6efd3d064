"""What can be asked of a machine. Each question is a pure function."""
