"""Line editing and completion. Only a live terminal imports this."""

from collections.abc import Iterator, Sequence

from prompt_toolkit import PromptSession
from prompt_toolkit.application import get_app
from prompt_toolkit.completion import CompleteEvent, Completion
from prompt_toolkit.completion import Completer as BaseCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.output import ColorDepth
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.shortcuts import CompleteStyle

from rulewright.repl.terminal import Completer


class _Words(BaseCompleter):
    def __init__(self, following: Completer) -> None:
        self.following = following

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        started = document.get_word_before_cursor(WORD=True)
        before = document.text_before_cursor.removesuffix(started).split()
        if not before and started.startswith((":", "/")):
            before, started = [":"], started[1:]
        found = [
            word for word in dict.fromkeys(self.following(before)) if word.casefold().startswith(started.casefold())
        ]
        for word in found:
            yield Completion(word + " " * (len(found) == 1), -len(started), display=word)


def prompt_line(prompt: str, complete: Completer | None, earlier: Sequence[str], coloured: bool) -> str:
    keys = KeyBindings()
    keys.add("c-c", filter=Condition(lambda: bool(get_app().current_buffer.text)))(
        lambda event: event.current_buffer.reset()
    )
    editor: PromptSession[str] = PromptSession(
        [("bold" if coloured else "", prompt)],
        completer=_Words(complete) if complete else None,
        complete_while_typing=False,
        complete_style=CompleteStyle.MULTI_COLUMN,
        reserve_space_for_menu=4,
        history=InMemoryHistory(earlier),
        key_bindings=keys,
        color_depth=None if coloured else ColorDepth.MONOCHROME,
    )
    # Asking where the cursor is gains nothing here, and stalls on terminals that do not answer.
    if isinstance(editor.output, Vt100_Output):
        editor.output.enable_cpr = False
    return editor.prompt()
