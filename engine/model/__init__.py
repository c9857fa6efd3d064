"""What was learned, and the questions that it answers."""
