"""The two processes, and the four hypotheses about which of them differ."""

import numpy as np

PROCESSES = ("discriminability", "bias")
HYPOTHESES = ("none", "discriminability", "bias", "both")
# A row a hypothesis, a column a process.
DIFFERS = np.array([[False, False], [True, False], [False, True], [True, True]])
