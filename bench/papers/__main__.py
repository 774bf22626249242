import os
import sys
from pathlib import Path

# I-AutoRec is timed in CPU seconds too, which spare threads of BLAS would inflate.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from papers.cli import main

try:
    main()
except KeyboardInterrupt:
    sys.exit("\nStopped. The same command goes on from here.")
