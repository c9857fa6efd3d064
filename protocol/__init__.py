"""The wire protocol and the run loop, both sans-IO."""
