"""`platewise export`."""

import argparse
from pathlib import Path

from platewise.errors import OptionError
from platewise.reading.folders import CARD_FILE, SHIPPED, find_model


def configure(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--web", type=Path, metavar="DIR", help="write the web app there, as static files")
    what.add_argument("--out", type=Path, metavar="DIR", help="write MODEL there, as a model folder with fresh ONNX")
    parser.add_argument(
        "model",
        nargs="?",
        metavar="MODEL",
        help="a model folder, a Hugging Face id, or 'detector' or 'reader' for ours",
    )
    parser.add_argument("--int8", action="store_true", help="quantise the convolutions to 8 bits")
    parser.add_argument("--photos", nargs="+", default=[], metavar="PATH", help="calibrate --int8 on these photos")
    parser.add_argument("--detector", metavar="MODEL", help="the detector for --web")
    parser.add_argument("--reader", metavar="MODEL", help="the reader for --web")


def run(args: argparse.Namespace) -> int:
    if args.photos and not args.int8:
        raise OptionError("--photos are for calibrating --int8")
    if args.web:
        if args.model or args.int8:
            raise OptionError("--web takes its models as they are, from --detector and --reader")
        from platewise.server.webapp_export import export_webapp

        export_webapp(args.web, args.detector, args.reader)
        print(f"{args.web}: the web app, ready for any static host")
    elif not args.model or args.detector or args.reader:
        raise OptionError("name one model to export, as in: platewise export runs/reader --out exported")
    else:
        _export_model(args)
    return 0


def _export_model(args: argparse.Namespace) -> None:
    from platewise.imaging.files import find_images
    from platewise.networks.registry import load_network
    from platewise.training.export import graphs_of, save_model
    from platewise.training.quantising import to_int8_onnx

    if args.out.exists() and any(args.out.iterdir()):
        raise OptionError(f"{args.out}: not empty; name a new folder")
    is_shipped = args.model in ("detector", "reader") and not Path(args.model).exists()
    source = SHIPPED / args.model if is_shipped else find_model(args.model)
    network, spec = load_network(source)
    if not graphs_of(network, spec):
        raise OptionError(f"{args.model}: this {spec.network} has no ONNX graph to export")
    graph, outcome = None, "ONNX in float, which agrees with PyTorch"
    if args.int8:
        graph, agreement = to_int8_onnx(network, spec, list(find_images(args.photos)))
        samples = "samples from photos" if args.photos else "drawn samples"
        outcome = f"ONNX in int8, which gives PyTorch's answer on {agreement:.0%} of held-out {samples}"
    save_model(args.out, network, spec, graph)
    card = (source / CARD_FILE).read_text(encoding="utf-8") if (source / CARD_FILE).exists() else ""
    (args.out / CARD_FILE).write_text(f"{card}\n## Export\n\n{outcome}.\n", encoding="utf-8")
    print(f"{args.out}: {outcome}")
