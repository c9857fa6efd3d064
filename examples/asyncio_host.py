"""Explore a simulator from an asyncio program.

histree serve maze --listen tcp://127.0.0.1:5000 &
python examples/asyncio_host.py 127.0.0.1 5000
"""

import asyncio
import sys

import histree


async def explore(host, port):
    session = histree.Session(steps=2000, seed=0)
    conversation = histree.Conversation(session)
    reader, writer = await asyncio.open_connection(host, port)
    try:
        while not conversation.finished:
            async with asyncio.timeout(30):
                writer.write(conversation.receive(await reader.read(65536)))
                await writer.drain()
    finally:
        writer.close()
        await writer.wait_closed()
    return session.learner.model()


print(asyncio.run(explore(sys.argv[1], int(sys.argv[2]))))
