"""Explore two copies of a simulator into one model, in a host's own trio nursery.

histree serve maze --listen tcp://127.0.0.1:5000 &
python examples/trio_nursery.py 127.0.0.1 5000
"""

import sys

import trio

import histree


async def explore(host, port):
    session = histree.Session(steps=2000, seed=0)
    async with trio.open_nursery() as nursery:
        for _ in range(2):
            nursery.start_soon(histree.explore_stream, session, await trio.open_tcp_stream(host, port))
    return session.learner.model()


print(trio.run(explore, sys.argv[1], int(sys.argv[2])))
