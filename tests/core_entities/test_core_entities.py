import random
from itertools import product

import numpy as np
import pytest
import spacy
import torch
from helpers import sentiment_examples, teach
from models import build

from spacy_zh_attn_ner.core_entities.grouping import Cluster, group
from spacy_zh_attn_ner.core_entities.summary import describe
from spacy_zh_attn_ner.doc.extensions import GOLD_CORE_KEY
from spacy_zh_attn_ner.doc.mentions import Mention
from spacy_zh_attn_ner.model import tags
from spacy_zh_attn_ner.model.candidates import candidate_spans
from spacy_zh_attn_ner.nn.crf import ChainCRF

ARTICLE = "华为发布新手机\n王建军昨天去了南京。李娜在上海。华为公司很好。李娜说華為很好。华为很好。"


def core(doc):
    return [entity["text"] for entity in doc._.core_entities]


def test_a_model_of_plain_entities_ranks_by_title_and_frequency(nlp):
    doc = nlp(ARTICLE)
    first, second, third = doc._.core_entities
    assert first.keys() == {"text", "label", "sentiment", "score", "mentions", "evidence"}
    assert (first["text"], first["label"], first["sentiment"]) == ("华为", "ORG", "positive")
    assert [ARTICLE[start:end] for start, end in first["mentions"]] == [
        "华为",
        "华为公司",
        "華為",
        "华为",
    ]
    assert first["evidence"] in ("华为公司很好。", "李娜说華為很好。", "华为很好。")
    assert second["text"] == "李娜" and 1 > first["score"] > second["score"] > third["score"] > 0
    assert nlp("今天天气很好")._.core_entities == nlp("")._.core_entities == []


def test_the_limit_and_aliases_are_set_at_load(model_path):
    settings = {"max_core_entities": 2, "aliases": [["娜姐", "李娜", "王建军"]]}
    doc = spacy.load(model_path, config={"components": {"zh_attn_ner": settings}})(ARTICLE)
    assert core(doc) == ["华为", "娜姐"] and len(doc._.core_entities[1]["mentions"]) == 3


def test_mentions_that_a_ruler_gave_one_id_take_one_place(own_nlp):
    patterns = [{"label": "ORG", "pattern": name, "id": "tencent"} for name in ("腾讯", "鹅厂")]
    own_nlp.add_pipe("entity_ruler", first=True).add_patterns(patterns)
    (entity,) = own_nlp("鹅厂很好。腾讯很好。腾讯很好。")._.core_entities
    assert (entity["text"], len(entity["mentions"])) == ("腾讯", 3)


@pytest.mark.parametrize(
    ("mentions", "expected"),
    [
        ("华为 华为公司 华为技术有限公司", [3]),
        ("华为公司 华为集团", [1, 1]),
        ("北京 北京市", [2]),
        ("北京 北京大学 北京银行", [1, 1, 1]),
        ("吉林 吉林省 吉林市", [1, 1, 1]),
        ("中国/LOC 中国公司/ORG", [1, 1]),
        ("华为/ORG 华为/PRODUCT", [2]),
        ("苹果/X/fruit 苹果/X/firm 苹果", [1, 1, 1]),
        ("腾讯/X/t 鹅厂/X/t 腾讯公司", [3]),
        ("华为/X/a 华为公司/X/b", [1, 1]),
    ],
)
def test_grouping_is_cautious(mentions, expected):
    text, found = "", []
    for name, label, id_ in ([*each.split("/"), "", ""][:3] for each in mentions.split()):
        found.append(Mention(len(text), len(text) + len(name), label or "X", 1.0, id_))
        text += name
    assert [len(each.mentions) for each in group(text, found, {})] == expected


def test_a_short_form_that_the_text_introduces_joins_the_long_one():
    mentions = [Mention(0, 4, "ORG", 1.0), Mention(10, 12, "ORG", 1.0)]
    assert len(group("北京大学(以下简称“北大”)", mentions, {})) == 1
    assert len(group("北京大学(以上不含“北大”)", mentions, {})) == 2


@pytest.mark.parametrize(
    ("blame", "by_article", "expected"),
    [
        (0.9, False, ("negative", "甲差")),
        (0.9, True, ("neutral", "甲来")),
        (0.45, False, ("neutral", "甲来")),
    ],
)
def test_passing_mentions_do_not_outvote_blame(blame, by_article, expected):
    text, mentions = (
        "甲来  甲去  甲差",
        [Mention(start, start + 1, "X", 1.0) for start in (0, 4, 8)],
    )
    chances = zip(mentions, (0.1, 0.1, blame), strict=True)
    verdicts = {m.offsets: {"negative": chance, "neutral": 1 - chance} for m, chance in chances}
    entity = describe(Cluster(["甲"], mentions), 0.5, text, text, verdicts, by_article)
    assert (entity["sentiment"], entity["evidence"]) == expected


def test_mentions_vote_by_their_confidence_and_the_surest_gives_the_evidence():
    text = "甲好。甲差。甲很差。"
    mentions = [
        Mention(start, start + 1, "X", sure) for start, sure in [(0, 0.9), (3, 0.7), (6, 0.8)]
    ]
    verdicts = {m.offsets: {"good": m.start == 0, "bad": m.start > 0} for m in mentions}
    entity = describe(Cluster(["甲"], mentions), 0.5, text, text, verdicts, by_article=False)
    assert (entity["sentiment"], entity["evidence"]) == ("bad", "甲很差。")


@pytest.mark.parametrize("seed", range(5))
def test_near_misses_are_the_brute_force_marginals(seed):
    torch.manual_seed(seed)
    emissions = 1.5 * torch.randn(6, 9)
    moves = torch.randn(9, 9).masked_fill(~torch.from_numpy(tags.legal_transitions(9)), -torch.inf)
    allowed = tags.allow(9, np.array([1, 0, 0, 0, 0, 1], bool))
    paths = np.array([(0, *path, 0) for path in product(range(9), repeat=4)])
    scores = emissions.numpy()[range(6), paths].sum(1) + moves.numpy()[
        paths[:, :-1], paths[:, 1:]
    ].sum(1)
    expected = {}
    for path, weight in zip(paths, np.exp(scores) / np.exp(scores).sum(), strict=True):
        for span in zip(*tags.to_spans(path), strict=True) if weight else ():
            expected[span] = expected.get(span, 0) + weight
    tables = candidate_spans(ChainCRF(emissions, moves, allowed), 0.02)
    found = {
        row[:3]: row[3] for table in tables for row in zip(*table, strict=True) if row[3] >= 0.02
    }
    assert found == pytest.approx({k: v for k, v in expected.items() if v >= 0.02}, abs=1e-5)


def test_the_ranker_learns_what_the_prior_would_get_wrong(tmp_path):
    """In these articles the last name is the core one, though the first is in the title."""
    nlp, rng, examples = build("default", None), random.Random(0), []
    for number in range(120):
        first, last = rng.sample(["李雷", "王芳", "张三", "赵四"], 2)
        text = f"{first}太差\n第{number:03}天" + "天气" * 6 + f"。{last}很好"
        ents = [(0, 2, "PER", "坏"), (len(text) - 4, len(text) - 2, "PER", "good")]
        examples += sentiment_examples(nlp, [(text, ents)])
        examples[-1].reference.user_data[GOLD_CORE_KEY] = [{"text": last, "sentiment": "good"}]
    nlp.initialize(lambda: examples)
    assert nlp.config["training"]["score_weights"]["core_total"] > 0.5
    teach(nlp, examples, 30).to_disk(tmp_path)
    assert (loaded := spacy.load(tmp_path)).evaluate(examples)["core_total"] == 1
    assert teach(loaded, examples[:17], 1).evaluate(examples)["core_total"] == 1


def test_an_article_of_ten_thousand_characters_trains_and_predicts_whole():
    nlp = build("att_bilstm", None)
    text = "今天天气很好。" * 1428 + "李雷太差"
    ents = [(len(text) - 4, len(text) - 2, "PER", "坏")]
    short = [("今天天气很好。李雷太差", [(7, 9, "PER", "坏")])]
    teach(nlp, sentiment_examples(nlp, short), 40)
    pipe, (right,), (wrong,) = (
        nlp.get_pipe("zh_attn_ner"),
        *(sentiment_examples(nlp, [(text, each)]) for each in (ents, [])),
    )
    assert pipe.update([wrong])["zh_attn_ner"] > pipe.update([right])["zh_attn_ner"] + 1
    (entity,) = nlp(text)._.core_entities
    assert (entity["mentions"], entity["evidence"]) == ([[9996, 9998]], "李雷太差")
