"""Each face, back, shape and board as a PNG file at its true size, with a table of how many to print."""

import csv
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from io import BytesIO, StringIO

import numpy as np
from PIL import Image

from rulewright.publish.export.folders import Names
from rulewright.publish.export.renderer import Renderer, on_white
from rulewright.publish.print.prototype import Prototype, Size
from rulewright.render.drawing.markup import Element
from rulewright.render.text.english import noun

DPI = 300
MAX_PIXELS = 8000
"""Along one side. A larger board has fewer dots to the inch."""

_INCH = 25.4
_RIM = 2
"""The pixels at an edge that are blended with what lies beyond it."""
_MAX_PENDING = 32
_SHEET_PIXELS = 3200


def pixels_of(size: Size, most: int = MAX_PIXELS) -> tuple[int, int]:
    scale = min(DPI / _INCH, most / max(size))
    return max(1, round(size.width * scale)), max(1, round(size.height * scale))


def drawn(renderer: Renderer, drawings: Sequence[Element], size: Size, most: int = MAX_PIXELS) -> Iterator[Image.Image]:
    """An image of each drawing. They are drawn many at a time, which is faster."""
    width, height = pixels = pixels_of(size, most)
    columns, rows = (max(1, _SHEET_PIXELS // side) for side in pixels)
    for start in range(0, len(drawings), columns * rows):
        some = drawings[start : start + columns * rows]
        sheet = renderer.sheet(some, size, pixels, min(columns, len(some)))
        for row, column in (divmod(at, columns) for at in range(len(some))):
            yield sheet.crop((column * width, row * height, (column + 1) * width, (row + 1) * height))


def png_files(prototype: Prototype, renderer: Renderer, bleed: float) -> Iterator[tuple[str, bytes]]:
    """The name and the content of each file. `bleed` is the millimetres to add on every side."""
    names, table = Names(), StringIO()
    rows = csv.writer(table)
    rows.writerow(["file", "copies", "back", "width_mm", "height_mm"])

    def files(
        called: Sequence[str], drawings: Sequence[Element], size: Size, is_cut_out: bool = False
    ) -> Iterator[tuple[str, bytes]]:
        return zip(called, _encoded_all(drawn(renderer, drawings, size), size, bleed, is_cut_out), strict=True)

    def listed(name: str, copies: int, back: str, size: Size) -> str:
        rows.writerow([name, copies, back, *(f"{round(side, 1):g}" for side in size)])
        return name

    for deck in prototype.decks:
        kind = noun(deck.stock.name)
        back = names.new("back", kind, ".png")
        fronts = [
            listed(names.new(kind, each.face.title, ".png"), each.copies, back, deck.size) for each in deck.stock.items
        ]
        yield from files(fronts, deck.faces, deck.size, deck.is_hexagonal)
        yield from files([back], [deck.back], deck.size)
    for cutouts in prototype.cutouts:
        for piece, copies in cutouts.counted:
            size, back = Size(piece.width, piece.height), names.new("back", piece.title, ".png")
            front = listed(names.new("shape", piece.title, ".png"), copies, back, size)
            yield from files([front, back], [piece.front, piece.back], size, is_cut_out=True)
    for board in prototype.boards:
        yield from files(
            [listed(names.new("board", board.title, ".png"), 1, "", board.size)], [board.drawing], board.size
        )
    yield f"copies-{prototype.stamp}.csv", table.getvalue().encode("utf-8-sig")


def _encoded_all(images: Iterator[Image.Image], size: Size, bleed: float, is_cut_out: bool) -> Iterator[bytes]:
    """Threads compress some images while the browser draws the next."""
    pending: deque[Future[bytes]] = deque()
    with ThreadPoolExecutor() as threads:
        for image in images:
            pending.append(threads.submit(_encoded, image if is_cut_out else on_white(image), size, bleed))
            if len(pending) > _MAX_PENDING:
                yield pending.popleft().result()
        yield from (each.result() for each in pending)


def _encoded(image: Image.Image, size: Size, bleed: float) -> bytes:
    dpi, file = DPI if max(image.size) < MAX_PIXELS else image.width / size.width * _INCH, BytesIO()
    _with_bleed(image, round(bleed * dpi / _INCH)).save(file, "PNG", dpi=(dpi, dpi), compress_type=zlib.Z_RLE)
    return file.getvalue()


def _with_bleed(image: Image.Image, margin: int) -> Image.Image:
    """An image whose edges go on outwards, so that a crooked cut shows no white."""
    if not margin:
        return image
    pixels = np.asarray(image)
    if image.mode == "RGB":
        inner, sides = pixels[_RIM:-_RIM, _RIM:-_RIM], (margin + _RIM, margin + _RIM)
        return Image.fromarray(np.pad(inner, (sides, sides, (0, 0)), "edge"))
    from scipy import ndimage

    pixels = np.pad(pixels, ((margin, margin), (margin, margin), (0, 0)))
    outside = ~ndimage.binary_erosion(pixels[..., 3] == 255, iterations=3 * _RIM)
    distance, (rows, columns) = ndimage.distance_transform_edt(outside, return_indices=True)
    return Image.fromarray(pixels[rows, columns] * (distance <= margin + 3 * _RIM)[..., None])
