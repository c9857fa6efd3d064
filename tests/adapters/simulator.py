"""An environment written from the protocol alone, which commits the fault that its argument names on step 21.

With `numbered` as a second argument, it echoes ids. Each process of it adds its id to the file `pids`, and each answer
adds a byte to the file `answers`.
"""

import os
import select
import signal
import subprocess
import sys
import time

import msgpack

fault, numbered = sys.argv[1], "numbered" in sys.argv
echo = {}


def note(name, text):
    with open(name, "a") as file:
        file.write(text)


def send(**message):
    os.write(1, msgpack.packb(message | echo))


def commit_fault():
    if fault == "dies":
        sys.exit(3)
    elif fault == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    elif fault == "orphans":
        note("pids", f"{subprocess.Popen(['sleep', '60']).pid}\n")
        os._exit(4)
    elif fault == "hangs":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        note("hanging", "")
        time.sleep(60)
    elif fault == "cut":
        os.write(1, b"\x82\xa4ty")
        sys.exit(0)
    elif fault == "prints":
        os.write(1, b"Loading\x1b[2J...\n")
    elif fault == "twice":
        note("answers", ".")
        os.write(1, msgpack.packb({"type": "respond", "response": right} | echo) * 2)
    elif fault == "twice-late":
        note("answers", ".")
        send(type="respond", response=right)
        select.select([0], [], [])  # until the next request is out
        send(type="respond", response=right)
        time.sleep(60)
    elif fault == "alphabet":
        send(type="respond", response=99)
    elif fault == "large":
        send(type="respond", response=0, padding=bytes(20 * 2**20))
    elif fault == "deep":
        os.write(1, b"\x81\xa1x" + b"\x91" * 5000)
    elif fault == "reports":
        send(type="error", code="fuel", message="out of fuel")
    elif fault == "leaves":
        send(type="bye", reason="tea time")
    else:
        return False
    return True


note("pids", f"{os.getpid()}\n")
send(type="hello", version=2 if fault == "version" else 1, actions=[0, 1], responses=[0, 1], resettable=fault != "slow")
steps = 0
try:
    for request in msgpack.Unpacker(sys.stdin.buffer.raw):
        number = request.pop("id", None)
        echo = {"id": number} if numbered else {}
        if fault == "fussy" and (len(request) > 2 or request == {"type": "reset"}):
            sys.exit(5)
        if request["type"] == "reset":
            send(type="ready")
        elif request["type"] == "act":
            steps += 1
            right = int(request["action"] == 1)
            if fault == "slow":
                time.sleep(0.01)
            if steps != 21 or not commit_fault():
                note("answers", ".")
                send(type="respond", response=right)
        else:
            break
except BrokenPipeError:
    pass
if fault == "lingers":
    time.sleep(60)
