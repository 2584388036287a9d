"""usage: one_by_one.py IMAGE... Prints how long `platewise.read` takes for each, as the peer's runner does."""

import json
import sys
import time

import platewise

for path in sys.argv[1:]:
    began = time.perf_counter()
    platewise.read(path)
    print(json.dumps({"source": path, "ms": (time.perf_counter() - began) * 1e3}))
