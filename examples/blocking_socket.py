"""Explore a simulator over a plain blocking socket.

histree serve maze --listen tcp://127.0.0.1:5000 &
python examples/blocking_socket.py 127.0.0.1 5000
"""

import socket
import sys

import histree

session = histree.Session(steps=2000, seed=0)
conversation = histree.Conversation(session)
with socket.create_connection((sys.argv[1], int(sys.argv[2])), timeout=30) as connection:
    while not conversation.finished:
        connection.sendall(conversation.receive(connection.recv(65536)))
print(session.learner.model())
