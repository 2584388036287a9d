"""One small data set in each format, all describing the same plate where the format can."""

import io
import json
import zipfile
from functools import cache
from pathlib import Path

from PIL import Image

from platewise.datasets.sample import PlateLabel, Sample
from platewise.datasets.stores import Store

BOX = (100, 200, 260, 240)
QUAD = ((100, 204), (258, 200), (260, 236), (102, 240))


@cache
def picture(size=(640, 480), kind="JPEG", colour="gray", orientation=1):
    exif, data = Image.Exif(), io.BytesIO()
    exif[0x0112] = orientation
    Image.new("RGB", size, colour).save(data, kind, **({"exif": exif} if orientation != 1 else {}))
    return data.getvalue()


def mask():
    image, data = Image.new("1", (640, 480)), io.BytesIO()
    image.paste(1, BOX)
    image.save(data, "PNG")
    return data.getvalue()


PHOTO, CROP = picture(), picture((120, 40))
CCPD_NAME = "025-95_113-100&200_260&240-260&236_102&240_100&204_258&200-0_0_22_27_27_33_16-37-15.jpg"


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def voc(name="licence", box=BOX, size=(640, 480), more=""):
    edges = "".join(
        f"<{edge}>{value}</{edge}>" for edge, value in zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True)
    )
    return f"""<annotation>
  <filename>renamed-since.jpg</filename>
  <size><width>{size[0]}</width><height>{size[1]}</height></size>
  <object>
    <name>{name}</name>{more}
    <bndbox>{edges}</bndbox>
  </object>
</annotation>
"""


def coco(file_name="a.jpg", **changes):
    plate = {"id": 7, "image_id": 1, "category_id": 2, "bbox": [100, 200, 160, 40], "attributes": {"text": "ab-123"}}
    car = {"id": 8, "image_id": 1, "category_id": 1, "bbox": [0, 0, 600, 400]}
    document = {
        "images": [{"id": 1, "file_name": file_name, "width": 640, "height": 480}],
        "annotations": [plate | changes, car],
        "categories": [{"id": 1, "name": "car"}, {"id": 2, "name": "License_Plate"}],
    }
    return json.dumps(document, indent=1)


YOLO_LINE = f"0 {180 / 640} {220 / 480} {160 / 640} {40 / 480}\n"
UFPR = "camera: GoPro\nposition_vehicle: 1 2 300 400\n\ttype: {}\n\tmake: Fiat\nplate: {}\n{}\n\tchar 1: 1 2 3 4\n"

EXAMPLES = {
    "jsonl": {
        "labels.jsonl": lines(
            {
                "image": "a.jpg",
                "group": "g",
                "plates": [{"box": BOX, "quad": QUAD, "text": "AB123", "rows": ["AB", "123"]}],
            },
            {"image": "b.jpg", "plates": []},
        ),
        "a.jpg": PHOTO,
        "b.jpg": PHOTO,
    },
    "yolo": {"labels/a.txt": YOLO_LINE, "data.yaml": "names:\n  0: plate\nkpt_shape: [4, 3]\n", "images/a.jpg": PHOTO},
    "coco": {"annotations/instances.json": coco(), "images/a.jpg": PHOTO},
    "voc": {"annotations/a.xml": voc(), "images/a.jpg": PHOTO},
    "csv": {
        "labels.csv": "image,text,xmin,ymin,xmax,ymax\na.jpg,AB 123,100,200,260,240\nb.jpg,0456,1.5,2.5,30.5,40.5\n",
        "a.jpg": PHOTO,
        "b.jpg": PHOTO,
    },
    "txt": {"a.txt": "<AB123>\n", "a.jpg": CROP},
    "masks": {"masks/a.png": mask(), "images/a.jpg": PHOTO},
    "names": {"AB-123.jpg": CROP, "AB-123_2.jpg": CROP, "KX9 PLT.png": CROP, "7zzq441 (1).JPG": CROP},
    "openalpr": {"eu/a.txt": "a.jpg\t100\t200\t160\t40\tAB123\n", "eu/a.jpg": PHOTO},
    "ccpd": {f"ccpd_base/{CCPD_NAME}": PHOTO},
    "crpd": {
        "CRPD_multi/test/labels/a.txt": "260 236 100 204 102 240 258 200 0 川A12345\n",
        "CRPD_multi/test/images/a.jpg": PHOTO,
    },
    "ufpr": {
        "testing/track0091/track0091[01].txt": UFPR.format("car", "ABC-1234", "position_plate: 100 200 160 40"),
        "testing/track0091/track0091[01].png": PHOTO,
    },
    "aolp": {
        "Subset_LE/Subset_LE/groundtruth_localization/1.txt": "2.6e+02\n2.0e+02\n1.0e+02\n2.4e+02\n",
        "Subset_LE/Subset_LE/groundtruth_recognition/1.txt": "AB\n123\n",
        "Subset_LE/Subset_LE/Image/1.jpg": PHOTO,
    },
}
"""The first file of each holds the labels."""


def write(path, files):
    """Make a folder, or an archive if the path ends in .zip."""
    contents = {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in contents.items():
                archive.writestr(name, data)
    else:
        for name, data in contents.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_bytes(data)
    return path


def sample(image, *texts, **fields):
    """A sample without a file, with a plate for each text."""
    plates = tuple(PlateLabel((100 * i, 0, 100 * i + 80, 20), text=text) for i, text in enumerate(texts))
    return Sample(Store(Path("nowhere")), str(image), **{"plates": plates, "crop": False} | fields)
