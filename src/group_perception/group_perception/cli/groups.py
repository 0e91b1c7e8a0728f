"""`group-behavior groups`: who stands with whom and where there is room, at each time."""

import argparse

from group_perception.cli.options import add_settings, settings_from
from group_perception.cli.replay import add_recording, fail_on_problems, open_recording, report
from group_perception.recordings.output import table_writer
from group_perception.recordings.tables.cells import format_time, join_ids
from group_perception.results import Opening
from group_perception.scene import Scene
from group_perception.settings import PipelineSettings

COLUMNS = ("time", "group_id", "member_ids", "openness", "entry_x", "entry_y")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording(parser)
    names = ("members", "newcomers", "stale_after", "robot_radius")
    add_settings(parser, PipelineSettings, only=names)


def run(args: argparse.Namespace) -> None:
    scene = Scene(settings_from(args, PipelineSettings))
    group_ids: set[str] = set()
    times = 0
    with open_recording(args) as frames, table_writer(args.out, COLUMNS) as write_row:
        for frame in scene.read_ahead(frames):
            if scene.admit(frame):  # No encounters are followed, so nobody waits to be counted in.
                scene.track_people(frame)
                scene.find_groups()
            time = format_time(frame.stamp)
            for opening in scene.openings:
                write_row([time, *_cells(opening)])
                group_ids.add(opening.group.id)
            if not scene.groups:
                write_row([time, *[""] * len(COLUMNS[1:])])
            times += 1
        if not group_ids:
            fail_on_problems(f"No group in {args.recording}", scene.problems_seen)
    report(f"Groups: {len(group_ids)}. Times: {times}.", scene.problems_seen)


def _cells(opening: Opening) -> list[str]:
    group, openness, entry = opening
    place = [f"{entry.position.real:.3f}", f"{entry.position.imag:.3f}"] if entry else ["", ""]
    return [group.id, join_ids(group.member_ids), f"{openness:.3f}", *place]
