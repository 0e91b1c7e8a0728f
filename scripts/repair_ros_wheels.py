"""Points the ROS wheels' CMake files, which name their builder's include folders, at ours."""

import re
import sys
import sysconfig
from pathlib import Path

import numpy

for path in Path(sys.prefix).glob("share/*/cmake/*.cmake"):
    text = path.read_text()
    text = re.sub(r"/opt/python/cp[\w./-]+/numpy/_?core/include", numpy.get_include(), text)
    text = re.sub(r"/opt/python/cp[\w-]+/include/python[\d.]+", sysconfig.get_path("include"), text)
    path.write_text(text)
