"""Threads, processes, and long-running services."""

import itertools
import multiprocessing
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
from helpers import (
    TINY_CORPUS,
    assert_same_answers,
    examples_of,
    fresh_nlp,
    names,
    network_of,
    python,
    teach,
)
from models import build

from spacy_zh_attn_ner import annotate_texts

TEXTS = ["王建军昨天去了南京。", "", "华为发布了新手机，李娜很喜欢" * 30, "张伟在上海"] * 8

# joblib adds methods of its own, which a fresh process does not know.
START_METHODS = sorted({"fork", "forkserver", "spawn"} & {*multiprocessing.get_all_start_methods()})
WORKERS = f"""
import multiprocessing, sys, spacy, torch

def answers(docs):
    return [[(e.text, round(e._.confidence, 3), e._.sentiment) for e in d.ents] for d in docs]

if __name__ == "__main__":
    multiprocessing.set_start_method(sys.argv[2])
    torch.set_num_threads(2)
    nlp = spacy.load(sys.argv[1])
    alone = answers(nlp.pipe({TEXTS}, batch_size=8))
    print(alone == answers(nlp.pipe({TEXTS}, n_process=2, batch_size=8)), alone[0][0][0])
"""


def test_four_threads_get_the_answers_of_one(own_nlp):
    network_of(own_nlp).dropout.p = 0.5  # As training leaves it.
    with ThreadPoolExecutor(4) as pool:
        assert_same_answers(pool.map(own_nlp, TEXTS * 4), [own_nlp(text) for text in TEXTS] * 4)


def test_pipe_and_annotate_texts_keep_their_answers_and_order_in_threads(nlp, monkeypatch):
    monkeypatch.setattr("spacy_zh_attn_ner.annotate.texts.CHUNK_ROWS", 3)
    threads = {"zh_attn_ner": {"n_threads": 3}}
    assert_same_answers(nlp.pipe(TEXTS, batch_size=3, component_cfg=threads), nlp.pipe(TEXTS))
    rows = list(annotate_texts(nlp, TEXTS, n_threads=3))
    assert rows[0]["ents"] and rows == list(annotate_texts(nlp, TEXTS))
    with pytest.raises(ValueError, match="n_threads must be at least 1"):
        list(annotate_texts(nlp, TEXTS, n_threads=0))


def test_threads_read_only_a_little_of_an_endless_stream(nlp):
    stream = (TEXTS[number % 4] for number in itertools.count())
    docs = nlp.pipe(stream, batch_size=2, component_cfg={"zh_attn_ner": {"n_threads": 2}})
    assert [doc.text for doc in itertools.islice(docs, 8)] == TEXTS[:8]


def test_no_thread_outlives_a_memory_zone(own_nlp):
    before = threading.active_count()
    with own_nlp.memory_zone():
        docs = own_nlp.pipe(TEXTS, batch_size=2, component_cfg={"zh_attn_ner": {"n_threads": 2}})
        assert next(docs).ents and threading.active_count() <= before


def test_threads_on_ever_new_texts_leave_the_vocabulary_as_it_was(own_nlp):
    texts = [f"王建军在南京花了{number}元" for number in range(250)]
    list(own_nlp.pipe(texts[:10]))
    sizes = len(own_nlp.vocab), len(own_nlp.vocab.strings)
    with ThreadPoolExecutor(4) as pool:
        assert {doc.ents[0].text for doc in pool.map(own_nlp, texts)} == {"王建军"}
    assert (len(own_nlp.vocab), len(own_nlp.vocab.strings)) == sizes


@pytest.mark.parametrize("method", START_METHODS)
@pytest.mark.slow
def test_two_processes_get_the_answers_of_one(model_path, tmp_path, method):
    (script := tmp_path / "workers.py").write_text(WORKERS, encoding="utf-8")
    assert python(script, model_path, method).stdout == "True 王建军\n"


@pytest.mark.slow
def test_two_processes_run_a_pipeline_that_was_just_trained():
    nlp = build("default", None)
    teach(nlp, examples_of(nlp))
    texts = [text for text, _ in TINY_CORPUS]
    docs = list(nlp.pipe(texts, n_process=2, batch_size=2))
    assert docs[0].ents
    assert_same_answers(docs, nlp.pipe(texts))


def test_memory_zones_free_everything_but_the_labels(tmp_path):
    corpus = [("李雷去上海", [(3, 5, "地点")])]
    trained = fresh_nlp(corpus)
    teach(trained, examples_of(trained, corpus))
    nlp = spacy.blank("zh")
    pipe = nlp.add_pipe("zh_attn_ner")
    with nlp.memory_zone():
        pipe.from_bytes(trained.get_pipe("zh_attn_ner").to_bytes())
    assert nlp.vocab.strings[nlp.vocab.strings["地点"]] == "地点"

    usage = []
    tracemalloc.start()
    for batch in range(200):
        with nlp.memory_zone():
            doc, _ = nlp.pipe(["李雷去上海", chr(0x4E00 + batch) * 50])
            assert names(doc) == [("上海", "地点")]
        usage.append((len(nlp.vocab.strings), tracemalloc.get_traced_memory()[0]))
    tracemalloc.stop()
    assert usage[-1][0] == usage[50][0]
    assert usage[-1][1] - usage[50][1] < 200_000
    nlp.to_disk(tmp_path)
    assert names(spacy.load(tmp_path)("李雷去上海")) == [("上海", "地点")]
