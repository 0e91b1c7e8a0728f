#!/usr/bin/env bash
# Runs the CUDA tests and timings from a checkout, in any Python with a CUDA build of torch.
# It needs no ROS. PYTHON names the interpreter; arguments go to benchmarks/speed/gpu.py.
set -euo pipefail
cd "$(dirname "$0")/.."
python=${PYTHON:-python3}
export PYTHONPATH=$PWD/src/group_models:$PWD/src/group_perception:$PWD/training${PYTHONPATH:+:$PYTHONPATH}
export ORT_DISABLE_TELEMETRY=1

# Without this, the tests would skip and pass.
"$python" -c "from group_models.backends.devices import check_device; check_device('cuda')" 2>&1 |
    tail -n 1
# shellcheck disable=SC2046
"$python" -m pytest -k cuda $(grep -rl cuda tests --include='test_*.py' --exclude-dir=ros)
"$python" -m benchmarks.speed.gpu "$@"
