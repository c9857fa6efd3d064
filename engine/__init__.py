"""The learner: a pure state machine from words to actions, with no I/O, clock, thread or global state."""
