"""Runs spaCy's training loop in a way that is safe to repeat, or to kill."""

import sys
from pathlib import Path

from spacy.language import Language
from spacy.training.initialize import init_nlp
from spacy.training.loop import train
from spacy.util import load_model, resolve_dot_names
from thinc.api import Config
from wasabi import msg

from spacy_zh_attn_ner.training.calibration import calibrate_saved
from spacy_zh_attn_ner.training.config import explaining
from spacy_zh_attn_ner.training.credit import inherited_meta
from spacy_zh_attn_ner.training.extension import start_extension
from spacy_zh_attn_ner.training.inputs import fingerprint, input_paths
from spacy_zh_attn_ner.training.output import MODELS, STAMP, OutputFolder
from spacy_zh_attn_ner.util.errors import InputError


def train_model(
    config: Config, output: OutputFolder, gpu_id: int, title: str = "model", reuse: bool = True
) -> None:
    """Trains into `output`, which the caller has locked.

    reuse: whether to keep a model that has these settings and inputs already
    """
    output.require_outside(input_paths(config).values())
    output.install_finished()
    inputs = fingerprint(config)
    if reuse and output.is_trained_on(inputs):
        msg.good(f"The {title} in {output.path} was trained on this data, with these settings")
        msg.text(f"To train it again all the same, delete {output.path / STAMP}")
        return
    msg.divider(f"Training the {title}")
    nlp = initialize(config, gpu_id)
    if licence := nlp.meta.get("license"):
        msg.info(f"It starts from trained weights, and takes their licence: {licence}")
    draft = output.new_draft()
    msg.info(f"Until it finishes, its checkpoints go to {draft}")
    train(nlp, draft, use_gpu=gpu_id, stdout=sys.stdout, stderr=sys.stderr)
    (dev,) = resolve_dot_names(config.interpolate(), [nlp.config["training"]["dev_corpus"]])
    for name in MODELS:
        calibrate_saved(draft / name, dev)
    output.finish(draft, inputs)
    msg.good(f"Moved the finished {title} to {output.path / 'model-best'}")


def initialize(config: Config, gpu_id: int) -> Language:
    for split in ("train", "dev"):
        # spaCy only warns, and would choose the best model on no data.
        if not (path := Path(str(config["paths"][split]))).exists():
            raise InputError(f"There is no {path}. Make it with the convert command.")
    with explaining("Cannot start training"):
        if "extend" in config["paths"]:
            return start_extension(config)
        nlp = init_nlp(config, use_gpu=gpu_id)
        components = config.interpolate()["components"].values()
        for source in {each["source"] for each in components if each.get("source")}:
            nlp.meta |= inherited_meta(load_model(source).meta)
        return nlp
