"""What a user of a peer would write, as programs: `python -m` this module, a name and arguments."""

import json
import sys
from pathlib import Path

import cv2


def default_predictor(
    listed: str, output: str, config: str, weights: str, device: str, width: str
) -> None:
    """Detect with detectron2's `DefaultPredictor`. All arguments are words of a command line.

    Args:
        listed: a JSON file that lists the images' paths.
        output: the JSON file to write, with XYWH boxes in pixels.
        config, weights: the files of a stock model.
        device: for MODEL.DEVICE.
        width: of the network's input, in pixels.
    """
    from detectron2.config import get_cfg
    from detectron2.engine import DefaultPredictor

    cfg = get_cfg()
    cfg.merge_from_file(config, allow_unsafe=False)
    cfg.MODEL.WEIGHTS, cfg.MODEL.DEVICE, cfg.MODEL.MASK_ON = weights, device, False
    cfg.INPUT.MIN_SIZE_TEST, cfg.INPUT.MAX_SIZE_TEST = int(width) // 2, int(width)
    predictor, results = DefaultPredictor(cfg), []
    for file in json.loads(Path(listed).read_text()):
        found = predictor(cv2.imread(file))["instances"].to("cpu")
        columns = (
            found.pred_boxes.tensor.tolist(),
            found.scores.tolist(),
            found.pred_classes.tolist(),
        )
        results += [
            {
                "file_name": file,
                "bbox": [x1, y1, x2 - x1, y2 - y1],
                "score": score,
                "category_name": str(index),
            }
            for (x1, y1, x2, y2), score, index in zip(*columns, strict=True)
        ]
    Path(output).write_text(json.dumps(results))


def py360convert(folder: str, output: str, side: str, views: str) -> None:
    """Cut views of 90 degrees out of panoramas, with py360convert.

    Args:
        folder: holds the panoramas, and nothing else.
        output: the folder to make for the views.
        side: of a view, in pixels.
        views: a JSON list of [yaw, pitch] in degrees.
    """
    from py360convert import e2p

    Path(output).mkdir()
    for file in sorted(Path(folder).iterdir()):
        image = cv2.imread(file)
        for number, (yaw, pitch) in enumerate(json.loads(views)):
            view = e2p(image, 90, yaw, pitch, (int(side), int(side)))
            cv2.imwrite(Path(output, f"{number}_{file.name}"), view)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
