"""How well a model does on a log: by steps, by episodes, and on episodes that were set aside."""
