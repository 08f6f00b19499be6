"""What a user of a peer would write, as programs: `python -m` this module, a name and arguments."""

import json
import sys
from pathlib import Path

import cv2


def default_predictor(
    listed: str, output: str, config: str, weights: str, device: str, width: str
) -> None:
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
    from py360convert import e2p

    Path(output).mkdir()
    for file in sorted(Path(folder).iterdir()):
        image = cv2.imread(file)
        for number, (yaw, pitch) in enumerate(json.loads(views)):
            view = e2p(image, 90, yaw, pitch, (int(side), int(side)))
            cv2.imwrite(Path(output, f"{number}_{file.name}"), view)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
