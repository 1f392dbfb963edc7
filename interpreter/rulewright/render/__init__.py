"""One viewer's picture of a match, and the words for what happens in it, for the terminal and the browser alike.

A viewer is a player such as "p2", None for an onlooker, or `ALL` for someone who looks behind the screen. Nothing that
is made for a viewer tells more than that viewer may know. `as_json` turns any of it into JSON data.
"""

from rulewright.render.model import ALL, LogEntry, Scene, Viewer, as_json
from rulewright.render.view.events import event_log, preview
from rulewright.render.view.player_view import PlayerView
from rulewright.render.view.scenes import scene

__all__ = [
    "ALL",
    "LogEntry",
    "PlayerView",
    "Scene",
    "Viewer",
    "as_json",
    "event_log",
    "preview",
    "scene",
]
