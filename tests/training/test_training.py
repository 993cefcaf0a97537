"""The component under `nlp.update`."""

import math

import pytest
import spacy
import torch
from helpers import TINY_CORPUS, examples_of, fresh_nlp, names, network_of, spans, teach, weights_of
from spacy.tokens import Doc, Span
from spacy.training import Example
from thinc.api import Adam

from spacy_zh_attn_ner.doc.extensions import CORPUS_FORMAT_KEY


def loss_of(nlp, examples):
    pipe = nlp.get_pipe("zh_attn_ner")
    return pipe.get_loss(examples, pipe.predict([eg.predicted for eg in examples]))[0]


def annotated(nlp, text, entities, default):
    reference = nlp.make_doc(text)
    reference.set_ents([Span(reference, *entity) for entity in entities], default=default)
    return Example(nlp.make_doc(text), reference)


def test_the_factory_needs_no_config_and_no_examples_to_start():
    nlp = spacy.blank("zh")
    nlp.add_pipe("zh_attn_ner")
    nlp.initialize()
    assert nlp("李雷去上海").ents == ()
    assert spans(teach(nlp, examples_of(nlp))("李雷去上海")) == TINY_CORPUS[0][1]


def test_a_loaded_model_resumes_training_with_its_own_optimizer(own_nlp):
    corpus = [("李雷去上海", [(0, 2, "ORG")])]
    teach(own_nlp, examples_of(own_nlp, corpus), 100, own_nlp.resume_training())
    assert spans(own_nlp("李雷去上海")) == corpus[0][1]


def test_what_is_missing_is_not_taught_as_outside(own_nlp):
    text, person = "李雷去上海", [(0, 2, "PER")]
    partial, full = (annotated(own_nlp, text, person, rest) for rest in ("missing", "outside"))
    assert loss_of(own_nlp, [full]) > loss_of(own_nlp, [partial]) + 2
    assert ("上海", "LOC") in names(teach(own_nlp, [partial], 20, Adam(0.001))(text))


def test_a_doc_whose_entities_were_never_set_adds_no_loss():
    nlp = fresh_nlp()
    unset = Example(nlp.make_doc("李雷去上海"), nlp.make_doc("李雷去上海"))
    assert nlp.update([unset], sgd=False) == {"zh_attn_ner": 0.0}
    assert not any(weight.grad.any() for weight in network_of(nlp).parameters())
    unset.reference.ents = []
    assert loss_of(nlp, [unset]) > 0


@pytest.mark.parametrize("texts", [["", " ", "京", "北京很大"], ["", ""], ["😀\n"]])
def test_empty_docs_give_a_finite_loss(texts):
    nlp = fresh_nlp()
    losses = nlp.update(examples_of(nlp, [(text, []) for text in texts]))
    assert math.isfinite(losses["zh_attn_ner"])
    assert all(weight.isfinite().all() for weight in network_of(nlp).parameters())


def test_gold_that_no_prediction_could_equal_still_teaches_what_it_can():
    nlp = fresh_nlp()
    corpus = [("去😀上海😀吧", [(1, 5, "LOC")]), ("北\n京😀", [(0, 3, "LOC"), (3, 4, "PER")])]
    assert loss_of(nlp, examples_of(nlp, corpus[1:])) == 0
    assert names(teach(nlp, examples_of(nlp, corpus))("去😀上海😀吧")) == [("上海", "LOC")]


def test_gold_may_cross_the_tokens_and_differ_in_its_spaces():
    nlp = fresh_nlp()
    predicted = Doc(nlp.vocab, words=["李雷去", "上海"], spaces=[False, False])
    reference = Doc(
        nlp.vocab, words=list("李雷去上海"), ents=["B-PER", "I-PER", "O", "B-LOC", "I-LOC"]
    )
    plain = loss_of(nlp, examples_of(nlp, TINY_CORPUS[:1]))
    assert loss_of(nlp, [Example(predicted, reference)]) == pytest.approx(plain)


def test_a_corpus_from_a_newer_release_is_refused():
    nlp = fresh_nlp()
    examples = examples_of(nlp)
    examples[0].reference.user_data[CORPUS_FORMAT_KEY] = 99
    with pytest.raises(ValueError, match=r"format 99.*Upgrade"):
        nlp.update(examples)


def test_new_labels_and_characters_grow_the_model_and_keep_its_weights(tmp_path):
    nlp, optimizer = fresh_nlp(), Adam(0.01, use_averages=True)
    before = weights_of(teach(nlp, examples_of(nlp), optimizer=optimizer))
    rare = "".join(map(chr, range(0x4E00, 0x4E00 + 600)))
    corpus = [*TINY_CORPUS, ("李雷加入腾讯", [(0, 2, "PER"), (4, 6, "ORG")])]
    nlp.update(examples_of(nlp, [*corpus, (rare, [])]), sgd=False)
    assert nlp.get_pipe("zh_attn_ner").labels == ("LOC", "PER", "ORG")
    for name, grown in weights_of(nlp).items():
        assert torch.equal(grown[tuple(map(slice, before[name].shape))], before[name])
    assert spans(nlp("李雷去上海")) == TINY_CORPUS[0][1]

    teach(nlp, examples_of(nlp, corpus), 60, optimizer)
    with nlp.use_params(optimizer.averages):
        nlp.to_disk(tmp_path)
    assert spans(spacy.load(tmp_path)("李雷加入腾讯")) == corpus[-1][1]


def test_gradients_accumulate_until_finish_update_even_across_growth():
    nlp = fresh_nlp()
    pipe, examples = nlp.get_pipe("zh_attn_ner"), examples_of(nlp)

    def gradient_after_update():
        torch.manual_seed(0)
        pipe.update(examples)
        return network_of(nlp).emit.bias.grad.clone()

    once = gradient_after_update()
    torch.testing.assert_close(gradient_after_update(), 2 * once)
    assert (pipe.add_label("ORG"), pipe.add_label("ORG")) == (1, 0)
    torch.testing.assert_close(network_of(nlp).emit.bias.grad[:9], 2 * once)
    pipe.finish_update(Adam(0.01))
    assert network_of(nlp).emit.bias.grad is None


def test_the_dropout_rate_reaches_the_network_in_training_alone():
    nlp = fresh_nlp()

    def loss(drop):
        torch.manual_seed(0)
        return nlp.update(examples_of(nlp), drop=drop, sgd=False)["zh_attn_ner"]

    assert loss(0.0) == loss(0.0) != loss(0.5)
    assert loss_of(nlp, examples_of(nlp)) == loss_of(nlp, examples_of(nlp))


def test_averages_are_swapped_in_and_out():
    nlp, optimizer = fresh_nlp(), Adam(0.01, use_averages=True)
    current = weights_of(teach(nlp, examples_of(nlp), 5, optimizer))
    with nlp.use_params(optimizer.averages):
        assert not any(torch.equal(current[name], w) for name, w in weights_of(nlp).items())
    torch.testing.assert_close(weights_of(nlp), current, rtol=0, atol=0)


def test_transitions_learn_at_their_own_rate():
    nlp = fresh_nlp()
    before = weights_of(nlp)
    after = weights_of(teach(nlp, examples_of(nlp), 1, Adam(0.01, L2=0.0)))
    step = {name: (after[name] - before[name]).abs().max().item() for name in before}
    assert step["transitions.scores"] == pytest.approx(10 * step["emit.bias"], rel=0.01)


def test_rehearsal_brings_back_what_new_data_made_it_forget():
    nlp = fresh_nlp()
    teach(nlp, examples_of(nlp))
    texts = [text for text, _ in TINY_CORPUS]
    raw = [Example(doc, doc) for doc in map(nlp.make_doc, texts)]
    with pytest.raises(ValueError, match="resume_training"):
        nlp.rehearse(raw)
    nlp.resume_training()
    teach(nlp, examples_of(nlp, [(text, []) for text in texts]))
    assert not any(doc.ents for doc in nlp.pipe(texts))
    optimizer = Adam(0.01, use_averages=False)
    for _ in range(60):
        nlp.rehearse(raw, sgd=optimizer)
    assert [(doc.text, spans(doc)) for doc in nlp.pipe(texts)] == TINY_CORPUS
    assert not nlp.get_pipe("zh_attn_ner").is_resizable
