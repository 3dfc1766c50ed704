"""Which files of a models folder the detector reads, in either version of the folder."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from edge.detect.store import SHIPPED, shared

FOREST_FILE, CHAIN_FILE = "forest.npz", "chain.npz"
VERIFIER_FILE, DECISION_FILE = "verifier.onnx", "decision.npz"
BACKBONE_FILE = "describer.onnx"
_VERSION_1_FOREST = "forest-monochrome.npz"


class ModelFiles(NamedTuple):
    forests: list[Path]  # a patch gets the highest of their scores
    chain: Path
    verifier: Path
    backbone: Path
    decision: Path

    @classmethod
    def of(cls, folder: Path) -> "ModelFiles":
        """Version 1 had a forest for colour and one for grey, which now both search every picture. Its
        networks cannot feed this decision, so the shipped ones stand in. The folder is never changed."""
        forests, judges = [folder / FOREST_FILE], folder
        if (folder / _VERSION_1_FOREST).exists() and not (folder / VERIFIER_FILE).exists():
            forests, judges = [*forests, folder / _VERSION_1_FOREST], SHIPPED
        return cls(
            forests,
            folder / CHAIN_FILE,
            judges / VERIFIER_FILE,
            judges / BACKBONE_FILE,
            judges / DECISION_FILE,
        )


def verifier_digest(folder: Path | None) -> str:
    """Embeddings compare only if one verifier made them."""
    return shared(_digest, ModelFiles.of(folder or SHIPPED).verifier)


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]
