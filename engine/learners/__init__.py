"""The learners, one to a folder, and the mixture that weighs them."""
