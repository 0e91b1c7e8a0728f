from pathlib import Path

from setuptools import find_packages, setup

PACKAGE = "group_bringup"
SHARED = ["launch/*.launch.py", "config/*.yaml", "rviz/*.rviz", "bags/*/*"]

setup(
    name=PACKAGE,
    version="0.4.0",
    packages=find_packages(),
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
        *(
            (f"share/{PACKAGE}/{path.parent}", [str(path)])
            for pattern in SHARED
            for path in Path().glob(pattern)
        ),
    ],
    entry_points={
        "console_scripts": [
            "demo = group_bringup.demo:main",
            "example_planner = group_bringup.example_planner:main",
            "join_server = group_bringup.join_server.node:main",
            "play_events = group_bringup.play_events:main",
            "replay = group_bringup.replay.command:main",
        ]
    },
)
