"""The same as the command scopa-evaluate."""

from agents.cli.evaluate import main

if __name__ == "__main__":
    main()
