"""One viewer's picture of a match, and the words for what happens in it, for the terminal and the browser alike.

A viewer is a player such as "p2", None for an onlooker, or `ALL` for someone who looks behind the screen. Nothing that
is made for a viewer tells more than that viewer may know. `as_json` turns any of it into JSON data.
"""

from rulewright.present.happenings import happenings, preview
from rulewright.present.model import ALL, Happening, Scene, Viewer, as_json
from rulewright.present.reloading import Reloaded, replay_under
from rulewright.present.scenes import scene
from rulewright.present.sight import Sight, has_secrets

__all__ = [
    "ALL",
    "Happening",
    "Reloaded",
    "Scene",
    "Sight",
    "Viewer",
    "as_json",
    "happenings",
    "has_secrets",
    "preview",
    "replay_under",
    "scene",
]
