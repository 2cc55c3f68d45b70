"""A bot as a program, which needs nothing installed. It takes as many cards as it can.

python evaluate.py 'players=[cmd:python examples/bot.py,greedy]'
"""

import json
import sys

for line in sys.stdin:
    request = json.loads(line)
    move = max(request["legal_moves"], key=lambda move: len(move["taken"]))
    print(json.dumps(move), flush=True)
