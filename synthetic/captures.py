"""Writes motion-capture files as Motive, OpenSim and Vicon do. Points come in metres, z up."""

import warnings

import c3d
import numpy as np

SCALES = {"m": 1, "cm": 100, "mm": 1000}
MOTIVE_UNITS = {"m": "Meters", "cm": "Centimeters", "mm": "Millimeters"}


def named_points(frames, separator=":"):
    """{"subject:joint": (frames, 3)} of frames that all hold the same people."""
    return {
        f"{person.id}{separator}{joint}": np.array([f.people[index].points[row] for f in frames])
        for index, person in enumerate(frames[0].people)
        for row, joint in enumerate(person.layout.joints)
    }


def in_file_axes(points, units, up):
    return (points if up == "z" else points[..., [0, 2, 1]] * (1, 1, -1)) * SCALES[units]


def rows(columns, rate, separator):
    values = np.hstack(columns)
    lines = (
        separator.join([str(frame), f"{frame / rate:.6f}", *(f"{value:.6f}" for value in row)])
        for frame, row in enumerate(values.tolist())
    )
    return [line.replace("nan", "") for line in lines]


def motive_text(assets, *, units="m", up="y", version="1.23", space="Global", rate=120):
    """`assets` maps a type to {name: points}, or to {name: (points, yaw about the up axis)}."""
    header, columns = [("Type", "Name", "ID", "", "Time (Seconds)")], []
    if version == "1.21":
        header = [("", "", "", "", "Time")]
    for kind, named in assets.items():
        for name, points in named.items():
            if isinstance(points, tuple):
                points, yaw = points
                quaternion = np.zeros((len(points), 4))
                quaternion[:, "xyz".index(up)], quaternion[:, 3] = np.sin(yaw / 2), np.cos(yaw / 2)
                header += [(kind, name, '"1"', "Rotation", axis) for axis in "XYZW"]
                columns.append(quaternion)
            header += [(kind, name, '"1"', "Position", axis) for axis in "XYZ"]
            columns.append(in_file_axes(points, units, up))
    titles = [",".join(["", *cells]) for cells in zip(*header, strict=True)]
    if version == "1.25":
        titles.insert(3, ",Parent" + ",Root" * (len(header) - 1))
    facts = f"Format Version,{version},Take Notes,,Length Units,{MOTIVE_UNITS[units]}"
    top = [f"{facts},Coordinate Space,{space}", "", *titles[:-1], f"Frame{titles[-1]}"]
    return "\n".join([*top, *rows(columns, rate, ","), ""])


def trc_text(markers, *, units="mm", up="y", rate=120):
    columns = [in_file_axes(points, units, up) for points in markers.values()]
    top = [
        "PathFileType\t4\t(X/Y/Z)\ttake.trc",
        "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits",
        f"{rate}\t{rate}\t{len(columns[0])}\t{len(columns)}\t{units}",
        "Frame#\tTime\t" + "\t\t\t".join(markers),
        "\t" + "".join(f"\tX{n}\tY{n}\tZ{n}" for n in range(1, len(columns) + 1)),
        "",
    ]
    return "\n".join([*top, *rows(columns, rate, "\t"), ""])


def write_c3d(path, markers, *, units="mm", up="z", rate=120, first=1, scale=-1.0, texts=None):
    """`texts` has further POINT parameters. A positive `scale` stores integers."""
    points = in_file_axes(np.stack(list(markers.values()), axis=1), units, up)
    data = np.zeros((*points.shape[:2], 5), np.float32)
    data[..., :3] = np.nan_to_num(points, nan=123.0)
    data[..., 3] = np.where(np.isnan(points[..., 0]), -1, 0)
    writer = c3d.Writer(point_rate=rate, point_scale=scale, point_units=units.ljust(4))
    writer.set_start_frame(first)
    writer.add_frames([(frame, np.zeros((0, 0))) for frame in data])
    names = list(markers)
    writer.set_point_labels(names[:255])
    if more := names[255:]:
        packed, size = writer.pack_labels(more)
        writer.point_group.add_str("LABELS2", "", packed, size, len(more))
        writer.point_group.add_str("DESCRIPTIONS", "", " ", 1, 1)  # Its own would be too long.
    for name, text in (texts or {}).items():
        cells = [text] if isinstance(text, str) else text
        packed, size = writer.pack_labels(cells)
        writer.point_group.set_str(name, "", packed, size, len(cells))
    with path.open("wb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # That there is no analog data.
        writer.write(file)
