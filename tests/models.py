"""Every model that a config can describe, at a size that trains in a moment."""

import torch
from helpers import CONFIGS, ROOT, SENTIMENT_CORPUS, TINY_CORPUS, examples_of
from spacy.util import load_config, load_model_from_config
from thinc.api import fix_random_seed

MODEL = "components.zh_attn_ner.model"
ENCODER = f"{MODEL}.encoder"
NO_SWAPS = {"components.zh_attn_ner.swap_rate": 0.0}
COMPACT = {"@architectures": "zh_attn_ner.CompactEncoder.v1", "attention_width": 8, "heads": 2}
ID_CNN = {"@architectures": "zh_attn_ner.IdCnnEncoder.v1", "width": 32, "repeats": 2}

#: A config's name, and overrides.
MODELS = {path.stem: (path.stem, {}) for path in CONFIGS} | {
    "plain_transformer": ("tener", {f"{ENCODER}.rule": "absolute"}),
    "id_cnn": ("tener", {ENCODER: ID_CNN}),
    "joint_tags": ("default", {f"{MODEL}.sentiment": "joint"}),
    "bilstm_alone": ("att_bilstm", {f"{ENCODER}.attention": False, f"{MODEL}.crf": False}),
    "bert_bilstm": ("bert", {ENCODER: COMPACT | {"hidden": 16}}),
}


def write_encoder(folder, kind="bert", dtype=torch.float32):
    """A Hugging Face encoder with random weights, 64 positions and no stated length limit."""
    from transformers import AutoConfig, AutoModel, BertTokenizer

    chars = sorted({char for text, _ in TINY_CORPUS + SENTIMENT_CORPUS for char in text})
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "i", "##phone", "pro", *chars]
    BertTokenizer(vocab={token: i for i, token in enumerate(tokens)}).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "max_position_embeddings": 64}
    config = AutoConfig.for_model(
        kind, vocab_size=len(tokens), num_hidden_layers=2, num_attention_heads=2, **sizes
    )
    torch.manual_seed(0)
    AutoModel.from_config(config).to(dtype).save_pretrained(folder)
    return folder


def configure(name, encoder, size=32, **overrides):
    """No width in it is above `size`."""
    config, own = MODELS[name]
    paths = {"paths.vectors": "none"} | ({"paths.encoder": str(encoder)} if "bert" in name else {})
    loaded = load_config(ROOT / f"configs/{config}.cfg", paths | own | NO_SWAPS | overrides)
    model = loaded["components"]["zh_attn_ner"]["model"]
    networks = filter(None, [model, model.get("sentiment_encoder")])
    for section in [model, *(each[key] for each in networks for key in ("embed", "encoder"))]:
        for key in section:
            if key.endswith("width") or key in ("hidden", "hash_rows"):
                section[key] = min(section[key], size // 2 if key == "head_width" else size)
    return loaded


def build(name, encoder, **settings):
    fix_random_seed(0)
    nlp = load_model_from_config(configure(name, encoder, **settings), auto_fill=True)
    nlp.initialize(lambda: examples_of(nlp))
    return nlp
