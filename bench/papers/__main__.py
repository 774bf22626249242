import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from papers.cli import main

try:
    main()
except KeyboardInterrupt:
    sys.exit("\nStopped. The same command goes on from here.")
