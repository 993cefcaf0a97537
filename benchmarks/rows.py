"""What `accuracy.py` trains, and the published figure to set beside each result."""

from pathlib import Path
from typing import NamedTuple

RUNS = Path("training/benchmark")
PEER = "ner"
DISTILLED = "distilled"
MODEL = "components.zh_attn_ner.model"
CORPORA = {
    "weibo": "Weibo",
    "resume": "Resume",
    "msra": "MSRA",
    "peoples_daily": "People's Daily",
    "literature": "Literature",
    "cluener": "CLUENER",
    "cfsc": "CFSC",
    "cfsc_sentiment": "`cfsc_sentiment`",
    "news": "`news`",
    "sohu2019": "Sohu",
}


class Row(NamedTuple):
    corpus: str
    config: str
    variant: str = ""
    overrides: tuple[str, ...] = ()
    seeds: int = 1
    published: str = ""
    needs_gpu: bool = False

    @property
    def key(self) -> str:
        variant = self.variant.replace(", ", "-").replace(" ", "_")
        return "-".join(filter(None, [self.corpus, self.config, variant]))


SCRATCH, NO_WEIGHTS = "from scratch", ("paths.weights=none",)
NO_ATTENTION = (f"{MODEL}.encoder.heads=0",)
NO_POSITION = (*NO_ATTENTION, f"{MODEL}.embed.place_width=0")
# accuracy.py puts its --pkuseg option in place of FOLDER.
PKUSEG = (MODEL + '.segmenter={"@misc":"zh_attn_ner.Pkuseg.v1","model":"FOLDER"}',)
CHARS_ALONE = (f"{MODEL}.encoder.words=false",)
WORDS_ALONE = (f"{MODEL}.encoder.chars=false",)
SCALE = "initialize.after_init.scale"
SHORT_TEACHER = f"teacher.{SCALE}=4.5"
JOINT = (f"{MODEL}.sentiment=joint",)
NO_POOLING = (f"{MODEL}.encoder.attention=false",)
NO_CRF = (f"{MODEL}.crf=false",)

ROWS = [
    Row("weibo", PEER, seeds=3),
    Row("weibo", "default", seeds=3),
    Row("weibo", "default", SCRATCH, NO_WEIGHTS, seeds=3),
    Row("weibo", "accurate", seeds=3, published="63.42 (FLAT)"),
    Row("weibo", "bert", seeds=3, published="72.77 (AdaSeq)"),
    Row("weibo", DISTILLED, SCRATCH, NO_WEIGHTS, seeds=3),
    Row("weibo", "self_attn", seeds=3, published="58.76; 56.10 / 61.62"),
    Row("weibo", "self_attn", "no attention", NO_ATTENTION, 3, "54.95; 52.57 / 57.38"),
    Row("weibo", "self_attn", "no attention or position", NO_POSITION, 3, "49.86; 44.44 / 55.34"),
    Row("weibo", "mfpn", seeds=3),
    Row("weibo", "mfpn", "with pkuseg", PKUSEG, seeds=3),
    Row("weibo", "tener", seeds=3, published="58.17"),
    Row("weibo", "c_ada", seeds=3),
    Row("resume", PEER, seeds=3),
    Row("resume", "default", seeds=3),
    Row("resume", "default", SCRATCH, NO_WEIGHTS, seeds=3),
    Row("resume", "accurate", seeds=3, published="95.53 (SoftLexicon)"),
    Row("resume", "bert", published="96.87 (AdaSeq)"),
    Row("resume", DISTILLED, f"half-trained teacher, {SCRATCH}", (*NO_WEIGHTS, SHORT_TEACHER)),
    Row("resume", "mfpn"),
    Row("resume", "mfpn", "characters alone", CHARS_ALONE),
    Row("resume", "mfpn", "words alone", WORDS_ALONE),
    Row("resume", "tener", published="95.00"),
    Row("resume", "c_ada"),
    Row("msra", "default"),
    Row("msra", "default", SCRATCH, NO_WEIGHTS),
    Row("msra", "accurate", published="94.35 (FLAT)"),
    Row("msra", "bert", published="96.69 (AdaSeq)", needs_gpu=True),
    Row("msra", "mfpn", needs_gpu=True),
    Row("msra", "tener", published="92.74", needs_gpu=True),
    Row("msra", "c_ada", needs_gpu=True),
    Row("peoples_daily", "default"),
    Row("peoples_daily", "default", SCRATCH, NO_WEIGHTS),
    Row("peoples_daily", "accurate"),
    Row("peoples_daily", "mfpn", published="92.93"),
    Row("peoples_daily", "mfpn", "characters alone", CHARS_ALONE),
    Row("peoples_daily", "mfpn", "words alone", WORDS_ALONE),
    Row("literature", "mfpn", published="74.54"),
    Row("literature", "mfpn", "characters alone", CHARS_ALONE, needs_gpu=True),
    Row("literature", "mfpn", "words alone", WORDS_ALONE, needs_gpu=True),
    Row("cluener", "default"),
    Row("cluener", "default", SCRATCH, NO_WEIGHTS),
    Row("cluener", "accurate", published="70.00 (BiLSTM-CRF)"),
    Row("cfsc", "default", seeds=3),
    Row("cfsc", "default", SCRATCH, NO_WEIGHTS, seeds=3),
    Row("cfsc", "default", f"joint tags, {SCRATCH}", JOINT + NO_WEIGHTS, seeds=3),
    Row("cfsc", "bert", needs_gpu=True),
    Row("cfsc_sentiment", "bert"),
    Row("news", "default", seeds=3),
    Row("news", "default", SCRATCH, NO_WEIGHTS, seeds=3),
    Row("sohu2019", "default", seeds=3),
    Row("sohu2019", "default", SCRATCH, NO_WEIGHTS, seeds=3),
    Row("sohu2019", "att_bilstm", seeds=3, published="77.1"),
    Row("sohu2019", "att_bilstm", "no attention", NO_POOLING, 3, "72.0"),
    Row("sohu2019", "att_bilstm", "no CRF", NO_CRF, 3, "71.7"),
    Row("sohu2019", "att_bilstm", "neither", NO_POOLING + NO_CRF, 3, "70.0"),
]
