"""Times loading, checking, converting and scoring made-up data sets, at a tenth of the size too.

python benchmarks/data.py [--pictures 100000] [--formats jsonl,coco,csv,yolo,voc,ccpd]

The pictures are tiny, so the figures are those of the labels. Each is a whole command, start-up included.
"""

import argparse
import io
import json
import multiprocessing
import random
import sys
import tempfile
import zipfile
from pathlib import Path

from PIL import Image
from reading import run

WIDTH, HEIGHT = 160, 120
BOX = [40, 50, 120, 70]
CCPD_SIGNS = "ABCDEFGHJKLMNPQRSTUVWXYZ0123456789"


def name(index):
    return f"images/{index // 1000}/{index}.jpg"


def text(index):
    return "".join(random.Random(index).choices(CCPD_SIGNS, k=7))


def jsonl(count):
    records = (
        {"image": name(i), "source": f"s{i % 8}", "plates": [{"box": BOX, "text": text(i)}]} for i in range(count)
    )
    yield "labels.jsonl", "\n".join(map(json.dumps, records))


def coco(count):
    images = [{"id": i, "file_name": name(i), "width": WIDTH, "height": HEIGHT} for i in range(count)]
    plates = [{"id": i, "image_id": i, "category_id": 1, "bbox": [40, 50, 80, 20]} for i in range(count)]
    yield "labels.json", json.dumps({"images": images, "annotations": plates})


def csv(count):
    yield "labels.csv", "image,text\n" + "".join(f"{name(i)},{text(i)}\n" for i in range(count))


def yolo(count):
    return ((f"labels/{i // 1000}/{i}.txt", "0 0.5 0.5 0.5 0.1667\n") for i in range(count))


def voc(count):
    size = f"<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>"
    box = "<bndbox><xmin>40</xmin><ymin>50</ymin><xmax>120</xmax><ymax>70</ymax></bndbox>"
    document = f"<annotation>{size}<object><name>plate</name>{box}</object></annotation>"
    return ((f"annotations/{i // 1000}/{i}.xml", document) for i in range(count))


def ccpd_name(index):
    signs = "_".join(str(CCPD_SIGNS.index(sign)) for sign in text(index)[2:])
    return f"ccpd_base/{index}-90_90-40&50_120&70-120&70_40&70_40&50_120&50-0_0_{signs}-37-15.jpg"


LABELS = {"jsonl": jsonl, "coco": coco, "csv": csv, "yolo": yolo, "voc": voc, "ccpd": lambda count: ()}


def make_archive(path, format, count):
    picture = io.BytesIO()
    Image.new("RGB", (WIDTH, HEIGHT), "gray").save(picture, "JPEG")
    with zipfile.ZipFile(path, "w") as archive:
        for index in range(count):
            picture_name = ccpd_name(index) if format == "ccpd" else name(index)
            archive.writestr(picture_name, picture.getvalue() + str(index).encode())  # no two are the same
        for label_name, content in LABELS[format](count):
            archive.writestr(label_name, content)


def make_results(path, count):
    """One in twenty is misread, and boxes are a little off."""
    draw = random.Random(0)
    with path.open("w") as file:
        for index in range(count):
            box = [value + draw.gauss(0, 2) for value in BOX]
            plate = {"box": box, "text": text(index + (index % 20 == 0)), "confidence": draw.betavariate(9, 1)}
            file.write(json.dumps({"source": name(index), "plates": [plate]}) + "\n")


def measure(title, count, *words):
    with tempfile.NamedTemporaryFile() as output:
        took = run([sys.executable, "-m", "platewise", *map(str, words)], Path(output.name))
    print(
        f"{title:28}{count:9,}{took.seconds:8.1f} s{took.cpu_seconds:8.1f} s of CPU{took.peak_mb:7.0f} MB", flush=True
    )


def in_child(work, *arguments):
    """A command's peak memory starts from that of its parent, which must therefore stay small."""
    process = multiprocessing.Process(target=work, args=arguments)
    process.start()
    process.join()


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--pictures", type=int, default=100_000)
    parser.add_argument("--formats", default="jsonl")
    args = parser.parse_args()
    for format in args.formats.split(","):
        for count in (args.pictures // 10, args.pictures):
            with tempfile.TemporaryDirectory() as folder:
                data, results, report = (Path(folder, file) for file in ("data.zip", "results.jsonl", "report.html"))
                in_child(make_archive, data, format, count)
                measure(f"check --labels-only, {format}", count, "data", "check", data, "--labels-only")
                if format == "jsonl":
                    make_results(results, count)
                    measure(
                        "convert --val 0.1", count, "data", "convert", data, "--val", 0.1, "--out", Path(folder, "out")
                    )
                    measure("eval --results --html", count, "eval", data, "--results", results, "--html", report)


if __name__ == "__main__":
    main()
