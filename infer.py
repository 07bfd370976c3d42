"""Read business licenses. See --help and docs/reading.md."""

import sys

from license_ocr.cli import main

if __name__ == "__main__":
    sys.exit(main())
