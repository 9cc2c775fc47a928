"""`python -m kappascale`."""

from kappascale.cli.app import main

if __name__ == "__main__":
    main()
