"""What each PE of a run executes."""

import sys
from pathlib import Path

from ._pe import main

sys.exit(main(Path(sys.argv[1])))
