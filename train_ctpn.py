"""Train the detector. See --help and docs/training.md."""

from training.detector import main

if __name__ == "__main__":
    main()
