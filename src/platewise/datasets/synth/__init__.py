"""Synthetic plates, and what a camera does to them."""

from platewise.datasets.synth.camera import photograph, photograph_scene
from platewise.datasets.synth.canvas import PLATE_QUAD, PlateImage, cut_out
from platewise.datasets.synth.generator import PlateGenerator
from platewise.datasets.synth.posing import backdrop, frame, paste, pose
from platewise.datasets.synth.real_characters import RealCharacters, harvest

__all__ = [
    "PLATE_QUAD",
    "PlateGenerator",
    "PlateImage",
    "RealCharacters",
    "backdrop",
    "cut_out",
    "frame",
    "harvest",
    "paste",
    "photograph",
    "photograph_scene",
    "pose",
]
