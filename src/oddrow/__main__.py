"""`python -m oddrow`."""

from oddrow.cli.app import main

main()
