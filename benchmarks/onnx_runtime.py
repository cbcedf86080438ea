"""What `onnx_export` runs in a venv with only onnxruntime and NumPy: MODEL ROWS, to JSON."""

import json
import os
import sys
import time
from statistics import median

import numpy as np

TIMED_ROWS = 200


def main() -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or it reports to Microsoft
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(sys.argv[1], options)
    with np.load(sys.argv[2]) as stored:
        rows = {each.name: stored[each.name] for each in session.get_inputs()}
    seconds = []
    for at in range(TIMED_ROWS):
        row = {name: values[at : at + 1] for name, values in rows.items()}
        started = time.thread_time()
        session.run(None, row)
        seconds.append(time.thread_time() - started)
    outputs = [values.tolist() for values in session.run(None, rows)]
    json.dump({"outputs": outputs, "seconds": median(seconds)}, sys.stdout)


if __name__ == "__main__":
    main()
