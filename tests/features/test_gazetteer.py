import random
from itertools import permutations

import pytest
import spacy
from helpers import (
    CONFIGS,
    assert_same_answers,
    confidences,
    examples_of,
    fresh_nlp,
    network_of,
    teach,
)
from models import build
from thinc.api import Adam

from spacy_zh_attn_ner.features.folding import default_folding
from spacy_zh_attn_ner.features.gazetteer import index_names, mark_names, read_gazetteer
from spacy_zh_attn_ner.features.packing import PackedTexts
from spacy_zh_attn_ner.model.wrapper import shim_of
from spacy_zh_attn_ner.util.errors import SetupError


@pytest.fixture(scope="module")
def folding():
    return default_folding()


def marks(entries, texts, folding):
    return mark_names(index_names(entries, folding), PackedTexts(texts, folding))[1:-1].tolist()


def test_names_match_in_any_width_case_script_or_spacing_but_not_across_texts(folding):
    entries = [("華為", "ORG"), ("i Pad", "X"), ("华为", "X"), ("的", "X")]
    expected = [1, 3, 0, 4, 5, 5, 6, 0, 0, 0]
    assert marks(entries, ["华为的ＩＰａｄ华", "为"], folding) == expected


def test_a_name_is_not_found_inside_a_latin_word(folding):
    assert marks([("AI", "X")], ["Taiwan air AI2 ai好"], folding) == [*[0] * 9, 1, 3, 0, 1, 3, 0]


@pytest.mark.parametrize("seed", range(20))
def test_marks_equal_a_plain_search(seed, folding):
    rng = random.Random(seed)
    listed = {"".join(rng.choices("甲乙丙", k=length)) for length in rng.sample(range(2, 7), 3)}
    text, expected = "".join(rng.choices("甲乙丙", k=200)), [0] * 200
    for name in sorted(listed, key=len):
        for start in (i for i in range(200) if text.startswith(name, i)):
            expected[start : start + len(name)] = [1, *[2] * (len(name) - 2), 3]
    assert marks([(name, "X") for name in listed], [text], folding) == expected


def test_a_model_learns_to_trust_the_list_and_keeps_it(tmp_path):
    words = list(map("".join, permutations("甲乙丙丁戊己庚辛壬癸子丑", 3)))
    random.Random(0).shuffle(words)
    listed = set(words[::2])
    corpus = [(f"去{word}了", [(1, 4, "LOC")] * (word in listed)) for word in words]
    nlp = fresh_nlp(corpus[:40], gazetteer=[(word, "place") for word in listed])
    optimizer = Adam(0.01, use_averages=False)
    for start in range(40, len(corpus), 16):  # Each name once, so none can be learned by heart.
        teach(nlp, examples_of(nlp, corpus[start : start + 16]), 1, optimizer)
    nlp.to_disk(tmp_path)
    unseen = [text for text, _ in corpus[:40]]
    docs = list(spacy.load(tmp_path).pipe(unseen))
    assert_same_answers(docs, map(nlp, unseen))
    sureness = [sum(confidences(doc)) for doc in docs]
    assert min(sureness[::2]) > 0.9 > max(sureness[1::2])


@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: path.stem)
def test_every_config_reads_a_file_as_people_save_it(config, tiny_encoder, tmp_path):
    (path := tmp_path / "names.csv").write_bytes("上海,地名\r\n\r\n北京大学,机构\r\n".encode("gbk"))
    nlp = build(config.stem, tiny_encoder, **{"paths.gazetteer": str(path)})
    path.unlink()
    teach(nlp, examples_of(nlp), 1)
    assert network_of(nlp).embed.gazetteer.shape[0] == 7
    featurizer = shim_of(nlp.get_pipe("zh_attn_ner").model).featurizer
    ids = featurizer.ids(featurizer.pack(["上海北京大学"]), ["gazetteer"])
    assert ids["gazetteer"].tolist() == [0, 1, 3, 4, 5, 5, 6, 0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "names.txt"),
        ("上海\tLOC\n\tLOC\n", "names.txt:2"),
        ('{"pattern": [{"TEXT": "沪"}], "label": "LOC"}', "no token pattern"),
    ],
)
def test_a_bad_file_is_named(content, message, tmp_path):
    if content:
        (tmp_path / "names.txt").write_text(content, "utf-8")
    with pytest.raises(SetupError, match=message):
        read_gazetteer(str(tmp_path / "names.txt"))


def test_none_turns_it_off():
    assert read_gazetteer("none") is None


def test_a_list_with_no_usable_name_is_refused():
    with pytest.raises(SetupError, match="no name of 2 to 32"):
        fresh_nlp(gazetteer=[("沪", "LOC")])
