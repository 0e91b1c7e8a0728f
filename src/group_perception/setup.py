from setuptools import find_packages, setup

PACKAGE = "group_perception"

setup(
    name=PACKAGE,
    version="0.4.0",
    packages=find_packages(),
    package_data={PACKAGE: ["**/*.msg", "**/*.yaml", "py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
        ("bin", ["bin/group-behavior"]),
    ],
    entry_points={
        "console_scripts": [
            "activity_node = group_perception.nodes.activity.node:main",
            "group-behavior = group_perception.cli:main",
            "recognition_node = group_perception.nodes.recognition.node:main",
        ]
    },
)
