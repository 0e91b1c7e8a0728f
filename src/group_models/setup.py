from setuptools import find_packages, setup

PACKAGE = "group_models"

setup(
    name=PACKAGE,
    version="0.4.0",
    packages=find_packages(),
    package_data={PACKAGE: ["layouts/*.yaml", "weights/*.npz", "py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
    ],
)
