"""Train the recognizer. See --help and docs/training.md."""

from training.recognizer import main

if __name__ == "__main__":
    main()
