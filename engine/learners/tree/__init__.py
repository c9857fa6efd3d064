"""The default learner's context tree: weighting, growth, and the MDL tree."""
