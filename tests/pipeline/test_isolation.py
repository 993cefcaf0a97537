"""Loading, predicting and reading change nothing that other code in the process could notice."""

import csv
import pickle

import spacy
import srsly
import torch
from spacy.tokens import Span

from spacy_zh_attn_ner.files.source import Encodings, Source
from spacy_zh_attn_ner.files.tables import read_table
from spacy_zh_attn_ner.model.shim import without_tf32


def precisions():
    return torch.backends.cudnn.rnn.fp32_precision, torch.backends.cudnn.conv.fp32_precision


def test_loading_leaves_srsly_alone(model_path):
    assert spacy.load(model_path)("王建军去了南京").ents
    assert srsly.msgpack_encoders.entry_points and srsly.msgpack_decoders.entry_points


def test_tf32_is_off_only_during_a_call():
    before = precisions()
    with without_tf32():
        assert precisions() == ("ieee", "ieee") != before
    assert precisions() == before


def test_a_long_cell_is_read_without_raising_the_limit_of_csv(tmp_path):
    (path := tmp_path / "in.csv").write_text("n,text\n1," + "a" * 200_000)
    ((_, row),) = read_table(Source(path).lines(Encodings()), "text")
    assert len(row["text"]) == 200_000 > csv.field_size_limit()


def test_an_unpickled_pipeline_registers_its_extensions_and_keeps_the_threads(nlp, request):
    pickled = pickle.dumps(nlp)
    torch.set_num_threads(2)
    request.addfinalizer(lambda: torch.set_num_threads(1))
    Span.remove_extension("confidence")
    copy = pickle.loads(pickled)
    copy.get_pipe("zh_attn_ner").shim._home_process = -1
    assert copy("王建军去了南京").ents[0]._.confidence > 0.5
    assert torch.get_num_threads() == 2
