"""One 224×224 pass of MobileNetV3-small: about what the fastest published fire networks spend on a frame.

Exporting the network needs the `train` extra.
"""

import time


def export(path):
    import timm
    import torch

    network = timm.create_model("mobilenetv3_small_100.lamb_in1k", pretrained=True, num_classes=2).eval()
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.onnx.export(network, (torch.zeros(1, 3, 224, 224),), path, input_names=["picture"], dynamo=False)


class Yardstick:
    """Sampled between the runs that it is compared with, so that both meet the same machine."""

    def __init__(self, path):
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        self._times = []

    def sample(self, picture):
        import cv2

        for repeat in range(12):
            began = time.process_time()
            self._session.run(
                None, {"picture": cv2.dnn.blobFromImage(picture, 1 / 255, (224, 224), swapRB=True)}
            )
            if repeat >= 2:  # with its weights in the cache, as in a program that does nothing else
                self._times.append(time.process_time() - began)

    @property
    def ms(self):
        return 1000 * sum(self._times) / len(self._times)
