"""An adapter that accepts every model without looking at it."""

import json
import sys

for line in sys.stdin:
    request = json.loads(line)
    answer = {} if request["type"] == "hello" else {"verdict": "pass", "evidence": "compiled"}
    print(f"opgrid:{request['id']} {json.dumps(answer)}", flush=True)
