"""`group-behavior groups`: who stands with whom, at each of a recording's own times."""

import argparse

from group_perception.cli.options import add_settings, settings_from
from group_perception.cli.replay import add_recording, fail_on_problems, open_recording, report
from group_perception.recordings.output import table_writer
from group_perception.recordings.tables.cells import format_time, join_ids
from group_perception.scene import Scene
from group_perception.settings import PipelineSettings

COLUMNS = ("time", "group_id", "member_ids")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording(parser)
    add_settings(parser, PipelineSettings, only=("members", "newcomers", "stale_after"))


def run(args: argparse.Namespace) -> None:
    scene = Scene(settings_from(args, PipelineSettings))
    group_ids: set[str] = set()
    times = 0
    with open_recording(args) as frames, table_writer(args.out, COLUMNS) as write_row:
        for frame in frames:
            if scene.admit(frame):  # No encounters are followed, so nobody waits to be counted in.
                scene.track_people(frame)
                scene.find_groups()
            time, groups = format_time(frame.stamp), scene.groups
            for group in groups:
                write_row([time, group.id, join_ids(group.member_ids)])
                group_ids.add(group.id)
            if not groups:
                write_row([time, "", ""])
            times += 1
        if not group_ids:
            fail_on_problems(f"No group in {args.recording}", scene.problems_seen)
    report(f"Groups: {len(group_ids)}. Times: {times}.", scene.problems_seen)
