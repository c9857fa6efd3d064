"""The learner for systems that answer the same sequence the same way."""
