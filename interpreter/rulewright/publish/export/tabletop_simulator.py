"""A prototype as a saved object of Tabletop Simulator: one JSON file, and the images that it names."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from io import BytesIO
from itertools import count
from math import ceil, sqrt

from PIL import Image

from rulewright.graph.values import Json
from rulewright.publish.export.folders import Names
from rulewright.publish.export.images import drawn, pixels_of
from rulewright.publish.export.renderer import Renderer, on_white
from rulewright.publish.print.prototype import Cutouts, Deck, PrintedBoard, Prototype, Size
from rulewright.publish.print.supplies import Things, supplies
from rulewright.render.drawing.faces import describe
from rulewright.render.drawing.markup import Element
from rulewright.render.look.colours import rgb_of
from rulewright.render.look.components import components_of
from rulewright.render.text.english import capital, noun

_TEXTURE = 4096
_COLUMNS, _ROWS = 10, 7
_FACES = _COLUMNS * _ROWS - 1
"""On one sheet, whose last place is for what others see of a card in a hand."""

# At scale 1, in the game's units: a card's height, a tile's shorter side, and the side of a token's square image.
_CARD, _TILE, _TOKEN = 3.06, 2.0, 3.7
_UNITS_PER_MM = _CARD / 88
_TABLE_WIDTH, _GAP = 44, 0.8
_BAG = Size(75, 75)
_BUILT_IN = {
    "marker": ("BlockSquare", 0.35, Size(15, 15)),
    "pawn": ("PlayerPawn", 0.7, Size(20, 20)),
    "die": ("", 1.0, Size(30, 30)),
    "counter": ("Counter", 1.0, Size(90, 60)),
}
"""The game's own objects, each with its scale and the room that it takes."""
_BLANK = dict.fromkeys(["GameMode", "Date", "Table", "Sky", "Note", "Rules", "XmlUI", "LuaScript"], "")
_DICE = (4, 6, 8, 10, 12, 20)
_UNCOLOURED = (215, 215, 215)
_MAX_IN_A_BAG = 200

State = dict[str, Json]


def tts_files(prototype: Prototype, renderer: Renderer, address: Callable[[str], str]) -> Iterator[tuple[str, bytes]]:
    """The name and the content of each file. `address` gives the URL at which the game will find an image."""
    box = _Box(prototype, renderer, address)
    for deck in prototype.decks:
        add = box.add_deck if deck.stock.form in ("card", "mat") else box.add_tiles
        add(deck)
        yield from box.new_images()
    for cutouts in prototype.cutouts:
        box.add_shapes(cutouts)
    for board in prototype.boards:
        box.add_board(board)
    for things in things_of(prototype):
        box.add_things(things)
    yield from box.new_images()
    title = prototype.game.title
    whole = {
        "SaveName": _plain(f"{title} {prototype.stamp}"),
        **_BLANK,
        "ObjectStates": box.laid_out(),
        "TabStates": {},
    }
    yield Names().new(title, prototype.stamp, ".json"), json.dumps(whole, indent=1).encode()


def things_of(prototype: Prototype) -> list[Things]:
    """What the list of parts says to bring. The base game has it already."""
    found = () if prototype.base_stamp else supplies(components_of(prototype.game))
    return [things for supply in found for things in supply.things]


def _plain(text: str) -> str:
    """The game reads square brackets as markup."""
    return text.replace("[", "(").replace("]", ")")


class _Box:
    """The objects so far, each with the room that it takes on the table."""

    def __init__(self, prototype: Prototype, renderer: Renderer, address: Callable[[str], str]) -> None:
        self._prototype, self._renderer, self._address = prototype, renderer, address
        self._objects: list[tuple[State, Size]] = []
        self._images: dict[str, bytes] = {}
        self._guids, self._sheets = count(0xA00000), count(1)

    def new_images(self) -> Iterator[tuple[str, bytes]]:
        images, self._images = self._images, {}
        return iter(images.items())

    def add_deck(self, deck: Deck) -> None:
        """The game has no deck of one card. A card's id is its sheet's number in hundreds, and its place there."""
        back, scale = self._back(deck), deck.size.height * _UNITS_PER_MM / _CARD
        cards, sheets = list[State](), dict[str, Json]()
        for start in range(0, len(deck.faces), _FACES):
            number, sheet = next(self._sheets), self._sheet(deck, deck.faces[start : start + _FACES], back)
            sheets[str(number)] = sheet
            for at, item in enumerate(deck.stock.items[start : start + _FACES]):
                own = {"CardID": 100 * number + at, "CustomDeck": {str(number): sheet}, "SidewaysCard": False}
                said = {"Description": _plain(describe(item.face)), "Hands": True, "HideWhenFaceDown": True}
                cards += [self._object("Card", item.face.title, scale) | own | said for _ in range(item.copies)]
        state = cards[0]
        if len(cards) > 1:
            state = self._object("Deck", deck.title, scale) | {"SidewaysCard": False, "HideWhenFaceDown": True}
            state |= {"DeckIDs": [card["CardID"] for card in cards], "CustomDeck": sheets, "ContainedObjects": cards}
            state["Transform"]["rotZ"] = 180.0
        self._objects.append((state, deck.size))

    def add_tiles(self, deck: Deck) -> None:
        """Tiles share a bag, and so do tokens that are drawn unseen. Other tokens have a bag for each face."""
        back, piles = "" if deck.is_hexagonal else self._back(deck), []
        for item, image in zip(
            deck.stock.items, drawn(self._renderer, deck.faces, deck.size, _TEXTURE // 2), strict=True
        ):
            title = item.face.title
            name, scale, look = (
                self._token(title, image, deck.size) if deck.is_hexagonal else self._tile(title, image, deck.size, back)
            )
            said = {"CustomImage": look, "Description": _plain(describe(item.face)), "HideWhenFaceDown": bool(back)}
            piles.append((title, [self._object(name, title, scale) | said for _ in range(item.copies)]))
        components = components_of(self._prototype.game)
        holders = components.holders(kind) if (kind := components.kinds.get(deck.stock.name)) else []
        if deck.stock.form == "tile" or not components.graph.hidden_fields.isdisjoint(holders):
            piles = [(deck.title, [state for _, states in piles for state in states])]
        for title, states in piles:
            self._add_pile(title, states, deck.size)

    def add_shapes(self, cutouts: Cutouts) -> None:
        for piece, copies in cutouts.counted:
            size = Size(piece.width, piece.height)
            (image,) = drawn(self._renderer, [piece.front], size, _TEXTURE // 4)
            name, scale, look = self._token(piece.title, image, size)
            states = [self._object(name, piece.title, scale) | {"CustomImage": look} for _ in range(copies)]
            self._add_pile(piece.title, states, size)

    def add_board(self, board: PrintedBoard) -> None:
        """Where tokens must fit its cells, a board is a token too, so that the game scales them alike."""
        image = next(drawn(self._renderer, [board.drawing], board.size, _TEXTURE - 128))
        has_tokens = self._prototype.cutouts or any(deck.is_hexagonal for deck in self._prototype.decks)
        make = self._token if has_tokens else self._tile
        name, scale, look = make(board.title, on_white(image).convert("RGBA"), board.size)
        self._objects.append((self._object(name, board.title, scale) | {"CustomImage": look}, board.size))

    def add_things(self, things: Things) -> None:
        """Where there are plenty or very many, a bag gives as many as are taken. An odd die is a larger one."""
        name, scale, size = _BUILT_IN[things.form]
        parts = (rgb_of(things.colour) if things.colour else None) or _UNCOLOURED
        tint: State = {"ColorDiffuse": {key: round(part / 255, 3) for key, part in zip("rgb", parts, strict=True)}}
        own: State = {"Counter": {"value": things.number}} if things.form == "counter" else {}
        if things.form == "die":
            sides = next((each for each in _DICE if each >= things.number), 10)
            advice = f"Roll again over {things.number}." if things.number < sides else "One for each digit."
            name, own = f"Die_{sides}", {"Description": advice * (sides != things.number)}
        is_endless = not things.copies or things.copies > _MAX_IN_A_BAG
        states = [
            self._object(name, things.name, scale) | tint | own for _ in range(1 if is_endless else things.copies or 1)
        ]
        for state in states:
            state["Transform"]["scaleY"] = scale
        if is_endless or states[1:]:
            bag = self._object("Infinite_Bag" if is_endless else "Bag", things.name)
            states, size = [bag | tint | {"ContainedObjects": states}], _BAG
        self._objects.append((states[0], size))

    def laid_out(self) -> list[State]:
        """The objects side by side in rows, the deepest first, about the middle of the table."""
        x = z = depth = 0.0
        for state, size in sorted(self._objects, key=lambda each: -each[1].height):
            width, height = (side * _UNITS_PER_MM + _GAP for side in size)
            if x and x + width > _TABLE_WIDTH:
                x, z, depth = 0, z + depth, 0
            state["Transform"] |= {"posX": round(x + (width - _TABLE_WIDTH) / 2, 3), "posZ": -z - height / 2}
            x, depth = x + width, max(depth, height)
        for state, _ in self._objects:
            state["Transform"]["posZ"] = round(state["Transform"]["posZ"] + (z + depth) / 2, 3)
        return [state for state, _ in self._objects]

    def _object(self, name: str, nickname: str, scale: float = 1.0) -> State:
        place = {"posX": 0.0, "posY": 2.0, "posZ": 0.0, "rotX": 0.0, "rotY": 180.0, "rotZ": 0.0}
        return {
            "GUID": f"{next(self._guids):06x}",
            "Name": name,
            "Transform": place | {"scaleX": round(scale, 4), "scaleY": 1.0, "scaleZ": round(scale, 4)},
            "Nickname": _plain(capital(nickname)),
            "Description": "",
            "ColorDiffuse": {"r": 1.0, "g": 1.0, "b": 1.0},
            "Locked": False,
        }

    def _add_pile(self, title: str, states: list[State], size: Size) -> None:
        if len(states) == 1:
            self._objects.append((states[0], size))
        else:
            brown = {"r": 0.7, "g": 0.37, "b": 0.0}
            self._objects.append(
                (self._object("Bag", title) | {"ColorDiffuse": brown, "ContainedObjects": states}, _BAG)
            )

    def _sheet(self, deck: Deck, faces: Sequence[Element], back: str) -> State:
        places = len(faces) + 1
        columns = min(_COLUMNS, max(2, ceil(sqrt(places * _COLUMNS / _ROWS))))
        rows = max(2, ceil(places / columns))
        most = int(_TEXTURE * max(deck.size) / max(columns * deck.size.width, rows * deck.size.height)) - 1
        drawings = [*faces, *[None] * (columns * rows - places), deck.back]
        image = self._renderer.sheet(drawings, deck.size, pixels_of(deck.size, most), columns)
        urls = {"FaceURL": self._stored(deck.title, on_white(image)), "BackURL": back}
        return urls | {"NumWidth": columns, "NumHeight": rows, "BackIsHidden": True, "UniqueBack": False, "Type": 0}

    def _back(self, deck: Deck) -> str:
        (image,) = drawn(self._renderer, [deck.back], deck.size, _TEXTURE)
        return self._stored(f"{noun(deck.stock.name)} back", on_white(image))

    def _tile(self, title: str, image: Image.Image, size: Size, back: str = "") -> tuple[str, float, State]:
        look = {"ImageURL": self._stored(title, on_white(image)), "ImageSecondaryURL": back, "WidthScale": 0.0}
        shape = {"Type": 0, "Thickness": 0.1, "Stackable": False, "Stretch": True}
        return "Custom_Tile", min(size) * _UNITS_PER_MM / _TILE, look | {"CustomTile": shape}

    def _token(self, title: str, image: Image.Image, size: Size) -> tuple[str, float, State]:
        """The game cuts a token along the clear parts of its image, and needs a clear margin for that."""
        side = max(image.size) + 2 * ceil(max(image.size) / 100)
        square = Image.new("RGBA", (side, side))
        square.paste(image, ((side - image.width) // 2, (side - image.height) // 2))
        look = {"ImageURL": self._stored(title, square), "ImageSecondaryURL": "", "WidthScale": 0.0}
        shape = {"Thickness": 0.1, "MergeDistancePixels": 15.0, "Stackable": False}
        return "Custom_Token", side / image.width * size.width * _UNITS_PER_MM / _TOKEN, look | {"CustomToken": shape}

    def _stored(self, title: str, image: Image.Image) -> str:
        """An image's URL. It changes with the image, as the game keeps what it has once fetched from one."""
        file, is_clear = BytesIO(), image.mode == "RGBA"
        image.save(file, "PNG") if is_clear else image.save(file, "JPEG", quality=92, subsampling=0)
        name = Names().new(title, hashlib.sha256(file.getvalue()).hexdigest()[:10], ".png" if is_clear else ".jpg")
        self._images[name] = file.getvalue()
        return self._address(name)
