"""Run fast-alpr on every frame of a video, and print each frame's readings as JSON. Takes the peer's own Python.

usage: peer_video.py PEER_FOLDER VIDEO
"""

import json
import sys
from importlib import import_module

import cv2

sys.path.insert(0, sys.argv[1])
alpr, capture = import_module("run").load(), cv2.VideoCapture(sys.argv[2])
while (bgr := capture.read()[1]) is not None:
    results = [result.ocr for result in alpr.predict(bgr) if result.ocr]
    print(json.dumps([[ocr.text, float(min(ocr.confidence))] for ocr in results]))
