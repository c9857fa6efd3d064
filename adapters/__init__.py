"""All I/O: sockets, subprocesses, in-memory worlds and files."""
