"""Message definitions for bags. `group_msgs` here links to that package's own files."""

import re
from functools import cache, lru_cache
from pathlib import Path

import yaml
from rosbags.interfaces import MessageDefinition, MessageDefinitionFormat
from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

_FOLDER = Path(__file__).parent
_IDL_HEADING = re.compile(r"^={80}\nIDL: .*\n", re.MULTILINE)


@cache
def typestore() -> Typestore:
    """Jazzy's standard messages, group_msgs and the messages of every source."""
    texts = {
        f"group_msgs/msg/{path.stem}": path.read_text("utf-8")
        for path in _FOLDER.glob("group_msgs/*.msg")
    }
    for package, messages in yaml.safe_load((_FOLDER / "vendors.yaml").read_bytes()).items():
        for name, fields in messages.items():
            texts[f"{package}/msg/{name}"] = fields.replace(", ", "\n")
    store = get_typestore(Stores.ROS2_JAZZY)
    store.register(
        {name: get_types_from_msg(text, name)[name] for name, text in sorted(texts.items())}
    )
    return store


@lru_cache(64)  # A dataset's bags share their definitions, which are slow to parse.
def type_store(kind: str, definition: MessageDefinition) -> Typestore:
    """A store with the bag's own definition of a type, or else with ours."""
    if definition.format == MessageDefinitionFormat.NONE or not definition.data.strip():
        store = typestore()
    else:
        store = get_typestore(Stores.EMPTY)
        if definition.format == MessageDefinitionFormat.MSG:
            store.register(get_types_from_msg(definition.data, kind))
        else:
            parts = filter(str.strip, _IDL_HEADING.split(definition.data))
            store.register({k: v for part in parts for k, v in get_types_from_idl(part).items()})
    store.get_msgdef(kind)  # An incomplete definition fails here, and only once.
    return store
