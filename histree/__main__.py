"""`python -m histree` is the `histree` command."""

from histree.cli.main import main

if __name__ == "__main__":
    main()
