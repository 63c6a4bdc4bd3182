"""`python -m opgrid` is the command, for when pip's scripts are not on PATH."""

from opgrid._launcher import main

if __name__ == "__main__":
    main()
