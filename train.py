"""The same as the command scopa-train."""

from agents.cli.train import main

if __name__ == "__main__":
    main()
