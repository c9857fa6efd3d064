"""The command line. Each command is the `command` of the module with its name."""
