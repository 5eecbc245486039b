"""Makes the kernel "python3" mean this Python."""

import os
import sys
from pathlib import Path


def use_own_kernel() -> None:
    """Have Jupyter look in this environment before it looks at the kernels a user registered."""
    own = str(Path(sys.prefix, "share", "jupyter"))
    others = os.environ.get("JUPYTER_PATH", "").split(os.pathsep)
    folders = [own, *(folder for folder in others if folder and folder != own)]
    os.environ["JUPYTER_PATH"] = os.pathsep.join(folders)
