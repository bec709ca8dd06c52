"""Paints what `tmux capture-pane -e` prints, cell by cell, as a terminal would."""

import re
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Iterator, List, Tuple

from PIL import Image, ImageDraw, ImageFont

Colour = Tuple[int, int, int]

WIDTH, HEIGHT, MARGIN, FONT_SIZE = 12, 23, 12, 20
INK: Colour = (222, 222, 222)
PAPER: Colour = (22, 24, 28)
BRAILLE = 0x2800
# The column and row of each of a braille cell's bits.
DOTS = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)]


@dataclass(frozen=True)
class Style:
    ink: Colour = INK
    paper: Colour = PAPER
    bold: bool = False


def colour_of(number: int) -> Colour:
    """Of the 256, the program uses only the cube and the greys."""
    if number >= 232:
        grey = 8 + 10 * (number - 232)
        return grey, grey, grey
    red, green, blue = ((number - 16) // weight % 6 for weight in (36, 6, 1))
    return red and 55 + 40 * red, green and 55 + 40 * green, blue and 55 + 40 * blue


def restyle(style: Style, codes: List[int]) -> Style:
    while codes:
        code = codes.pop(0)
        if code in (38, 48):
            colour, codes = colour_of(codes[1]), codes[2:]
            style = replace(style, ink=colour) if code == 38 else replace(style, paper=colour)
        else:
            style = {0: Style(), 1: replace(style, bold=True), 39: replace(style, ink=INK),
                     49: replace(style, paper=PAPER)}.get(code, style)
    return style


def cells_of(capture: str) -> Iterator[Tuple[int, int, str, Style]]:
    style = Style()
    for row, line in enumerate(capture.splitlines()):
        column = 0
        for codes, character in re.findall(r"\x1b\[([0-9;]*)m|(.)", line):
            if character:
                yield column, row, character, style
                column += 1
            else:
                style = restyle(style, [int(code or 0) for code in codes.split(";")])


def font_named(name: str) -> ImageFont.FreeTypeFont:
    path = subprocess.check_output(["fc-match", "-f", "%{file}", name], text=True)
    return ImageFont.truetype(path, FONT_SIZE)


def paint(capture: str, columns: int, path: Path) -> None:
    size = columns * WIDTH + 2 * MARGIN, len(capture.splitlines()) * HEIGHT + 2 * MARGIN
    image = Image.new("RGB", size, PAPER)
    draw = ImageDraw.Draw(image)
    fonts = font_named("DejaVu Sans Mono"), font_named("DejaVu Sans Mono:bold")
    for column, row, character, style in cells_of(capture):
        x, y = MARGIN + column * WIDTH, MARGIN + row * HEIGHT
        if style.paper != PAPER:
            draw.rectangle((x, y, x + WIDTH - 1, y + HEIGHT - 1), fill=style.paper)
        if ord(character) >> 8 != BRAILLE >> 8:
            draw.text((x, y), character, font=fonts[style.bold], fill=style.ink)
            continue
        # That font has no braille.
        for bit, (across, down) in enumerate(DOTS):
            if ord(character) >> bit & 1:
                left, top = x + 1 + across * WIDTH // 2, y + 1 + down * HEIGHT // 4
                draw.rectangle((left, top, left + 3, top + 3), fill=style.ink)
    image.quantize(128).save(path, optimize=True)
