"""Draw examples/car.jpg: a car from behind on an evening road, with a made-up plate.

usage: python tools/draw_sample.py
"""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from platewise.text.glyphs import CAP_HEIGHT, PADDING, load_sheet

TEXT = "PW 482 KT"
WIDTH, HEIGHT = 960, 640
MIDDLE, HORIZON = WIDTH // 2, 300
ZOOM = 3  # drawn large and then shrunk, for smooth edges
PAINT = ["#e8564a", "#c62f2b", "#8f1c1e"]
TRIM = ["#26282d", "#121316"]


class Picture:
    """Shapes filled from top to bottom with a run of colours."""

    def __init__(self):
        self.image = Image.new("RGB", (WIDTH * ZOOM, HEIGHT * ZOOM))

    def shape(self, points, colours, *, radius=0, blur=0, opacity=1.0):
        mask = Image.new("L", self.image.size)
        ImageDraw.Draw(mask).polygon([(x * ZOOM, y * ZOOM) for x, y in rounded(points, radius)], round(255 * opacity))
        self.fill(mask.filter(ImageFilter.GaussianBlur(blur * ZOOM)) if blur else mask, colours)

    def box(self, left, top, right, bottom, colours, **style):
        self.shape([(left, top), (right, top), (right, bottom), (left, bottom)], colours, **style)

    def disc(self, x, y, radius, colours, **style):
        angles = np.linspace(0, 2 * np.pi, 90, endpoint=False)
        self.shape(np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)]), colours, **style)

    def whole(self, half, colours, **style):
        """A symmetric shape, from its right half; x counts from the car's middle."""
        self.shape([(MIDDLE + x, y) for x, y in half] + [(MIDDLE - x, y) for x, y in half[::-1]], colours, **style)

    def pair(self, right, colours, **style):
        for side in (1, -1):
            self.shape([(MIDDLE + side * x, y) for x, y in right], colours, **style)

    def fill(self, mask, colours):
        box = mask.getbbox()
        run = Image.new("RGB", (1, len(colours)))
        for y, colour in enumerate(colours):
            run.paste(colour, (0, y, 1, y + 1))
        self.image.paste(run.resize((box[2] - box[0], box[3] - box[1]), Image.Resampling.BILINEAR), box, mask.crop(box))


def rounded(points, radius):
    points = np.asarray(points, float)
    if not radius:
        return points
    along = np.linspace(0, 1, 16)[:, None]
    curves = []
    for before, corner, after in zip(np.roll(points, 1, 0), points, np.roll(points, -1, 0), strict=True):
        start, end = (corner + edge * min(0.5, radius / np.hypot(*edge)) for edge in (before - corner, after - corner))
        curves.append((1 - along) ** 2 * start + 2 * along * (1 - along) * corner + along**2 * end)
    return np.vstack(curves)


def landscape(picture):
    picture.box(0, 0, WIDTH, HORIZON, ["#5f93c9", "#8fb6d9", "#d3d3cf", "#fbd9a6"])
    picture.disc(820, 190, 80, ["#fff0c8"], blur=40, opacity=0.8)
    picture.disc(820, 190, 26, ["#fffaea"], blur=2)
    for left, top, length in [(70, 70, 190), (150, 96, 170), (620, 48, 210)]:
        picture.box(left, top, left + length, top + 18, ["#ffffff"], radius=12, blur=7, opacity=0.55)
    ridges = [
        ([225, 160, 230, 190, 240, 205, 250, 215, 235], ["#8fa3bb", "#c2c0b8"]),
        ([235, 270, 225, 275, 280, 270, 245, 280, 240], ["#5c7f78", "#86997c"]),
    ]
    for heights, colours in ridges:
        ridge = zip(np.linspace(-60, WIDTH + 60, len(heights)), heights, strict=True)
        picture.shape([*ridge, (WIDTH + 60, HEIGHT), (-60, HEIGHT)], colours + colours[-1:] * 4, radius=50)
    picture.box(0, HORIZON, WIDTH, HEIGHT, ["#8fa35c", "#55763c", "#3d5c30"])
    for x, foot, tall in [(38, 350, 150), (104, 326, 96), (152, 313, 58), (922, 346, 130), (858, 320, 70)]:
        picture.box(x - 2, foot - tall / 2, x + 2, foot, ["#3b2f26"])
        crown = [(x, foot - tall * 1.15), (x + tall / 4, foot - tall / 7), (x - tall / 4, foot - tall / 7)]
        picture.shape(crown, ["#47704a", "#24452f"], radius=tall / 4)
    picture.whole([(60, HORIZON), (900, HEIGHT)], ["#7d7b7c", "#55565c", "#3e4046"])
    picture.pair([(54, HORIZON), (56, HORIZON), (830, HEIGHT), (795, HEIGHT)], ["#e9e4d6"])


def car(picture):
    picture.whole([(275, 535), (330, 590)], ["#0c0c10"], radius=30, blur=14, opacity=0.85)
    picture.pair([(178, 470), (256, 470), (256, 574), (178, 574)], ["#060607", "#1d1e21", "#0e0e10"], radius=16)
    picture.pair([(226, 252), (286, 244), (292, 280), (230, 284)], PAINT, radius=16)  # mirrors
    picture.whole([(172, 128), (232, 280), (268, 330), (270, 470), (255, 528)], PAINT, radius=44)
    picture.whole([(160, 134), (168, 146)], ["#ffd2c0"], radius=8, blur=4, opacity=0.55)
    picture.whole([(160, 156), (206, 278)], TRIM, radius=26)
    picture.whole([(153, 163), (196, 271)], ["#7fa3c2", "#33475c", "#18212c"], radius=22)
    picture.pair([(48, 222), (104, 222), (108, 270), (44, 270)], ["#10161e"], radius=18, blur=1, opacity=0.6)
    picture.shape([(520, 163), (580, 163), (500, 271), (440, 271)], ["#ffffff"], blur=2, opacity=0.1)
    picture.whole([(52, 144), (52, 151)], ["#7a0f12"], radius=4)  # the third brake light
    picture.whole([(215, 292), (235, 308)], ["#ffc2ae"], radius=10, blur=6, opacity=0.5)
    picture.whole([(266, 424), (266, 428)], ["#5e1012"], blur=1)  # the bumper's seam
    picture.whole([(258, 431), (258, 440)], ["#ff9d88"], blur=4, opacity=0.45)
    picture.pair([(128, 322), (258, 312), (264, 366), (150, 366)], ["#40090b"], radius=14)
    picture.pair([(137, 327), (253, 318), (256, 343), (145, 345)], ["#ff6a52", "#e01d1d"], radius=9)
    picture.pair([(149, 350), (200, 349), (200, 361), (155, 361)], ["#f4efe8", "#bdb8b4"], radius=4)
    picture.pair([(204, 349), (257, 348), (258, 361), (204, 361)], ["#ffbe55", "#e5861c"], radius=4)
    picture.whole([(205, 480), (232, 532)], TRIM, radius=16)
    picture.pair([(140, 502), (190, 502), (190, 524), (140, 524)], ["#e4e7ea", "#70757c"], radius=11)
    picture.pair([(144, 506), (186, 506), (186, 520), (144, 520)], ["#050506"], radius=7)
    picture.pair([(200, 456), (248, 456), (246, 464), (204, 464)], ["#ff4b3a", "#b3161a"], radius=3)
    picture.whole([(70, 328), (66, 335)], ["#f2f4f6", "#7c828a"], radius=4)  # the boot's handle


def plate(picture):
    left, top, right, bottom = 380, 356, 580, 402
    picture.box(left - 12, top - 12, right + 12, bottom + 10, ["#661214", "#a82524"], radius=12, blur=1)
    picture.box(left - 3, top - 3, right + 3, bottom + 3, TRIM, radius=7)
    picture.box(left, top, right, bottom, ["#e6e6e2", "#fafaf6", "#f1f1ec"], radius=5)
    picture.box(left, top, left + 16, bottom, ["#1c47a8"], radius=3)
    font = load_sheet("latin-barlow")
    space = np.zeros_like(font["I"])
    line = np.hstack([np.pad(font.get(sign, space), ((0, 0), (3, 3))) for sign in TEXT])
    size = (right - left - 28) * ZOOM, (bottom - top - 14) * ZOOM
    letters = Image.fromarray(line[PADDING - 1 : PADDING + CAP_HEIGHT + 1]).resize(size, Image.Resampling.BICUBIC)
    picture.image.paste("#15161a", ((left + 22) * ZOOM, (top + 7) * ZOOM), letters)


if __name__ == "__main__":
    picture = Picture()
    for part in (landscape, car, plate):
        part(picture)
    picture.image.reduce(ZOOM).save(Path(__file__).parents[1] / "examples" / "car.jpg", quality=92, optimize=True)
