"""Questions asked of models, files and live systems, for Python and the command line alike."""
