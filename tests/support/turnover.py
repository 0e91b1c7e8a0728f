"""Prints how many more memory blocks a process holds after 30 more groups have come and gone.

It runs as its own process, since caches and threads that other tests leave would move the count.
"""

import gc
import sys

from group_models.inference import load_model
from group_perception.frames import SECOND, Frame
from group_perception.outputs.snapshot import take_snapshot
from group_perception.pipeline import Pipeline
from synthetic.scenes import START, people_at


def blocks_after(visits, pipeline):
    for visit in visits:
        for step in range(15):
            people = people_at(step / 5, welcome=False, center=9j * visit, prefix=f"{visit}.")
            stamp = START + (15 * visit + step) * SECOND // 5
            pipeline.step(Frame(stamp, people))
    assert take_snapshot(pipeline, "map").decisions
    gc.collect()
    # Python's attribute cache holds a varying number of the names that ONNX Runtime looks up.
    sys._clear_type_cache()
    return sys.getallocatedblocks()


if __name__ == "__main__":
    pipeline = Pipeline(load_model())
    early = blocks_after(range(15), pipeline)
    print(blocks_after(range(15, 45), pipeline) - early)
