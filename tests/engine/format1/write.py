"""Writes this folder's files. Run it with version 0.1.0 (commit 57c4bee) installed, from the top of this checkout."""

import json
import random
import runpy
from pathlib import Path

FOLDER = Path(__file__).parent
CASES = {
    "counter": ("counter", 1500, {}),
    "protocol": ("protocol", 3000, {"responses": None, "resettable": True}),
    "episodes": ("episodes", 600, {}),
    "masks": ("masks", 600, {}),
    "past_its_memory": ("maze", 9000, {"memory": 2**18}),
    "paper": ("blinking light", 500, {"policy": "quick"}),
}


def worlds():
    """Today's test worlds, with that version's imports."""
    source = (FOLDER.parent / "conftest.py").read_text().replace("engine.words.labels", "engine.labels")
    (copy := FOLDER / "worlds.tmp").write_text(source)
    try:
        return runpy.run_path(str(copy))
    finally:
        copy.unlink()


def main():
    shared, expected = worlds(), {}
    for name, (world, steps, options) in CASES.items():
        run = shared["Run"](shared["WORLDS"][world])
        learner = run.world.learner(**options)
        run.restart(learner)
        run.go(learner, steps)
        (FOLDER / f"{name}.histree").write_bytes(learner.to_bytes())
        model, chance, questions = learner.model(), random.Random(0), []
        steps_only = [event for event in run.events if event[0] is not shared["RESET"]]
        for length in range(12):
            end, action = chance.randrange(12, len(steps_only)), chance.choice(run.world.actions)
            history = steps_only[end - length : end]
            law = model.predict(history, action)
            questions.append([history, action, [law[response] for response in model.responses]])
        machine = model.machine()
        expected[name] = {
            "world": world,
            "totals": [model.steps, model.resets, model.bits_per_step],
            "states": machine and machine.states,
            "questions": questions,
        }
    (FOLDER / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
