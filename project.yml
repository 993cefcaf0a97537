title: Chinese named-entity recognition with attention-BiLSTM-CRF models
description: >-
  Fetch a corpus, train a model on it and evaluate it, for example:
  spacy project run train . --vars.corpus weibo

vars:
  corpus: sample
  # For files of your own in assets/CORPUS/: their format, as `convert` names it.
  format: auto
  # Set these only if `convert` asks you to, as its options --ends and --encoding.
  ends: auto
  encoding: auto
  # Renames the corpus's labels, as in "人名=PER,地名=LOC".
  label_map: ""
  config: default
  # A trained model to go on from: its folder, or spacy_zh_attn_ner for the ready pipeline.
  extend: ""
  gpu_id: -1
  seed: 0
  # A spaCy pipeline with word vectors, by name or folder, or "none" for no pretrained vectors.
  # "auto" leaves it to the config, unless the corpus says otherwise below.
  vectors: auto
  # Config overrides, as in "training.max_steps=200 training.dropout=0.3".
  overrides: ""
  name: ${vars.corpus}-${vars.config}
  # For the distill workflow: unlabelled text, and its column if it is a CSV or JSONL file.
  raw: ""
  text_field: text
  # A config's name, or a trained model's folder.
  teacher: bert

# What differs by corpus. The files are in assets/CORPUS/; docs/formats.md explains the keys.
corpora:
  sample:
    format: jsonl
    files: {train: train.jsonl, dev: dev.jsonl, test: test.jsonl}
    vectors: spacy_zh_attn_ner
  # Peng and Dredze (2015), revised by He and Sun (2016). Annotations: CC BY-SA 3.0.
  weibo:
    format: weibo
    files:
      train: weiboNER_2nd_conll.train
      dev: weiboNER_2nd_conll.dev
      test: weiboNER_2nd_conll.test
  # Zhang and Yang (2018).
  resume:
    format: conll
    files: {train: train.char.bmes, dev: dev.char.bmes, test: test.char.bmes}
  # Microsoft Research Asia, for the SIGHAN bakeoff (Levow 2006). A third party's copy.
  msra:
    format: conll
    archive: MSRA.zip
    files: {train: msra_train_bio, test: msra_test_bio}
    hold_out: {by: last_texts, dev: 2000}
  # People's Daily of January 1998, tagged by Peking University and Fujitsu. A third party's copy.
  peoples_daily:
    format: pku
    archive: 199801.zip
    files: {train: 199801.txt}
    flat: true
    hold_out: {by: article_number, dev: 8, test: 9}
  # Xu, Wen, Sun and Su (2017). This is their brat release; their BIO one is labelled differently.
  literature:
    format: brat
    archive: relation_extraction.tar.xz
    files:
      train: relation_extraction/Training
      dev: relation_extraction/Validation
      test: relation_extraction/Testing
    cut_labels_at: "-"
    flat: true
    unwrap: true
  # CLUENER2020: Xu et al. (2020). A third party's copy. The makers' dev split is the test split.
  cluener:
    format: cluener
    files: {train: train.json, test: dev.json}
    hold_out: {by: last_texts, dev: 1000}
    flat: true
  # Medical text with nested entities: the dev file of CMeEE-V2, from the CBLUE benchmark
  # (Zhang et al. 2022). A third party's copy.
  cmeee:
    format: jsonl
    files: {train: CMeEE-V2_dev.json}
    hold_out: {by: text_hash, dev: [7], test: [8, 9]}
  # Targets in financial news, each with a sentiment: github.com/Ya-dongLi/CFSC.
  cfsc:
    format: cfsc
    files: {train: test.txt}
    flat: true
    hold_out: {by: text_hash, dev: [7], test: [8, 9]}
  # The 2019 Sohu campus algorithm contest: articles, and the sentiment of their core entities.
  sohu2019:
    format: sohu
    files: {train: train.txt}
    hold_out: {by: text_hash, dev: [7], test: [8, 9]}
    obtain: The organisers withdrew the data. Put your own copy of their training file there.
  # People, organisations and places from MSRA, and sentiment from CFSC.
  news:
    parts:
      - {corpus: msra, assume: {neutral: 20}}
      - {corpus: cfsc, labels: false, repeat: 2}
  # CFSC's sentiment alone: the model finds nothing, and classifies the entities that you give it.
  cfsc_sentiment:
    parts:
      - {corpus: cfsc, labels: false}
  # What the ready pipeline learns from: see docs/ready.md. These need a checkout.
  ready:
    parts:
      - {corpus: written, repeat: 2}
      - {corpus: written/targeted, repeat: 3}
      - {corpus: generated}
      - {corpus: uner}
      - {corpus: aishell}
  # Model-written and model-labelled.
  written:
    format: inline
    files: {train: "texts/*.txt"}
    hold_out: {by: shuffle, seed: 0, dev: 0.03, test: 0.06}
    obtain: It comes with a checkout of the repository.
  # Written after reading errors on real text. None is held out.
  written/targeted:
    format: inline
    files: {train: "*.txt"}
  generated:
    format: inline
    files: {train: phrases.txt}
    obtain: Run the step ready-prepare first.
  # Universal NER (Mayhew et al. 2024), Chinese GSDSimp. CC BY-SA 4.0.
  uner:
    format: conll
    files: {train: zh_gsdsimp-ud-train.iob2}
  # AISHELL-NER (Chen et al. 2022). Apache 2.0.
  aishell:
    format: conll
    files: {train: test.bio.txt}
  # Raw text for the teacher to label. It is only fetched: scripts/sources.py reads it.
  open:
    format: auto

assets:
  - dest: assets/weibo/weiboNER_2nd_conll.train
    url: https://raw.githubusercontent.com/hltcoe/golden-horse/7a73c08e45ed94312af4ef2d97cc35a47d029e99/data/weiboNER_2nd_conll.train
    checksum: "452359bfc9c5b1a5196b16772e5ff8bb"
  - dest: assets/weibo/weiboNER_2nd_conll.dev
    url: https://raw.githubusercontent.com/hltcoe/golden-horse/7a73c08e45ed94312af4ef2d97cc35a47d029e99/data/weiboNER_2nd_conll.dev
    checksum: "1c0d3912fb7162d9c36450efe34dedd4"
  - dest: assets/weibo/weiboNER_2nd_conll.test
    url: https://raw.githubusercontent.com/hltcoe/golden-horse/7a73c08e45ed94312af4ef2d97cc35a47d029e99/data/weiboNER_2nd_conll.test
    checksum: "8e098069b27c3765726416ecce6b1b01"
  - dest: assets/resume/train.char.bmes
    url: https://raw.githubusercontent.com/jiesutd/LatticeLSTM/24d17f4270f11d2f75046789d8b67eaa2b907dce/ResumeNER/train.char.bmes
    checksum: "badab28955123a81149f5d3148290bf1"
  - dest: assets/resume/dev.char.bmes
    url: https://raw.githubusercontent.com/jiesutd/LatticeLSTM/24d17f4270f11d2f75046789d8b67eaa2b907dce/ResumeNER/dev.char.bmes
    checksum: "3053f33e3347af60dabc03e5e2a98dd6"
  - dest: assets/resume/test.char.bmes
    url: https://raw.githubusercontent.com/jiesutd/LatticeLSTM/24d17f4270f11d2f75046789d8b67eaa2b907dce/ResumeNER/test.char.bmes
    checksum: "a0b7592d9fc2f254a03d9cf0bf81ba7a"
  - dest: assets/msra/MSRA.zip
    url: https://raw.githubusercontent.com/zhooufeng/Data/5336c7962aa05bb4ee356707a8f44cb087baaa01/MSRA.zip
    checksum: "7119913d9ca3fe627d716ea67eed8331"
  - dest: assets/peoples_daily/199801.zip
    url: https://raw.githubusercontent.com/jacken3/BigDataHomeWork/b9276d8324e72aaa1762234690784fef2a1fa48c/199801.zip
    checksum: "3f9bdd78d8c258d206dab0c0f0c8e37f"
  - dest: assets/cluener/train.json
    url: https://raw.githubusercontent.com/DSXiangLi/ChineseNER/4c0280487206d8c21a6a7dbf8269009cbc1f25a3/data/cluener/train.json
    checksum: "6cf6f466b20c1681ed12e6b18e6345df"
  - dest: assets/cluener/dev.json
    url: https://raw.githubusercontent.com/DSXiangLi/ChineseNER/4c0280487206d8c21a6a7dbf8269009cbc1f25a3/data/cluener/dev.json
    checksum: "ecf3cf49219eb6a5a32fe958da713f04"
  - dest: assets/cfsc/test.txt
    url: https://raw.githubusercontent.com/Ya-dongLi/CFSC/3f0226161cf5266b87438c98a30418f65d5cd064/CFSC-ABSA/json%E6%A0%BC%E5%BC%8F/test.txt
    checksum: "72f9cae5269e72110e87f9d7726edbe5"
  - dest: assets/cmeee/CMeEE-V2_dev.json
    url: https://raw.githubusercontent.com/hs3434/CMeEE-V2/a49056b59608ac5be8d55521aa3ea00f613f1725/CMeEE-V2_dev.json
    checksum: "d28c4f1139b1981cc75ceeaccce7cd0c"
  # GitHub packs a commit on demand, so the checksum is that of the contents. Any tar file that holds
  # the folder will do under this name, whatever its compression: GitHub's is gzip.
  - dest: assets/literature/relation_extraction.tar.xz
    url: https://github.com/lancopku/Chinese-Literature-NER-RE-Dataset/archive/021b3c1c6a1449634ecb2bf9c4ac17f2c5c870dd.tar.gz
    contents: {folder: relation_extraction, checksum: "a3746e79e2e08599c51a077fbca4d256"}
  # The sources of the ready pipeline. Its model card credits them.
  - dest: assets/uner/zh_gsdsimp-ud-train.iob2
    url: https://raw.githubusercontent.com/UniversalNER/UNER_Chinese-GSDSIMP/1f0307599dece7b83f4cba90ce9b63ef37a7b162/zh_gsdsimp-ud-train.iob2
    checksum: "4ce98806d11c3f51f682da401aeeed16"
  - dest: assets/open/aishell/dev.bio.txt
    url: https://raw.githubusercontent.com/Alibaba-NLP/AISHELL-NER/fb11b6495281bc9bbc2bea7b8bde9eb3c19a4605/data/dev.bio.txt
    checksum: "09355a18b0b6cf3e8233aa364ca3b111"
  - dest: assets/aishell/test.bio.txt
    url: https://raw.githubusercontent.com/Alibaba-NLP/AISHELL-NER/fb11b6495281bc9bbc2bea7b8bde9eb3c19a4605/data/test.bio.txt
    checksum: "81a96000c8b1b2abe2f506321b429c3c"
  - dest: assets/open/multiconer/zh_dev.conll
    url: https://raw.githubusercontent.com/aapop/multiconer_AaltoNLP/8886b4cbbf8f2ec3812f8d6b9098a6200ab3a9fd/data/ZH-Chinese/zh_dev.conll
    checksum: "65afc46a2b9afed7e04a38cee299b76e"
  - dest: assets/open/cmrc2018/cmrc2018_dev.json
    url: https://raw.githubusercontent.com/ymcui/cmrc2018/c0eb1b6ba219847457e6af3180da722bbeb656af/squad-style-data/cmrc2018_dev.json
    checksum: "853b80709ff2d071f9fce196521b843c"
  - dest: assets/open/cmrc2018/cmrc2018_trial.json
    url: https://raw.githubusercontent.com/ymcui/cmrc2018/c0eb1b6ba219847457e6af3180da722bbeb656af/squad-style-data/cmrc2018_trial.json
    checksum: "070f8ade5b15cfdb095c1fcef9cf43c1"
  - dest: assets/open/drcd/DRCD_dev.json
    url: https://raw.githubusercontent.com/DRCKnowledgeTeam/DRCD/b944790de5af02c5fbb7cd9cb1473d27d169eebf/DRCD_dev.json
    checksum: "42c2f2bca84fc36cf65a86563b0540e6"
  - dest: assets/open/drcd/DRCD_test.json
    url: https://raw.githubusercontent.com/DRCKnowledgeTeam/DRCD/b944790de5af02c5fbb7cd9cb1473d27d169eebf/DRCD_test.json
    checksum: "e36a295c1cb8c6b9fb28015907a42d9e"
  - dest: assets/open/wikipedia/a.jsonl
    url: https://raw.githubusercontent.com/KazuhiraDZ/NLP-Learning/5f02ac2d39d9a3daf2f2ccf8605133471ae89f6c/wiki_00
    checksum: "f498bff674ec20a6b78a3b532ed86da6"
  - dest: assets/open/wikipedia/b.jsonl
    url: https://raw.githubusercontent.com/jastfkjg/Chinese-relation-extraction/9ade3880a18ee52719bdef4b6c3f254041361876/wiki_00
    checksum: "aed6051dc9e7503a28ec50d1814edaa9"
  - dest: assets/open/kdconv/film_dev.json
    url: https://raw.githubusercontent.com/thu-coai/KdConv/653db76432de09a004ba708a68f8bbd5500e6bec/data/film/dev.json
    checksum: "9ed226b51645594a925c351559e57479"
  - dest: assets/open/kdconv/film_test.json
    url: https://raw.githubusercontent.com/thu-coai/KdConv/653db76432de09a004ba708a68f8bbd5500e6bec/data/film/test.json
    checksum: "25c795cde1d48a72a431545265e049a4"
  - dest: assets/open/kdconv/music_dev.json
    url: https://raw.githubusercontent.com/thu-coai/KdConv/653db76432de09a004ba708a68f8bbd5500e6bec/data/music/dev.json
    checksum: "08707558038721c52b826fb82879f64a"
  - dest: assets/open/kdconv/music_test.json
    url: https://raw.githubusercontent.com/thu-coai/KdConv/653db76432de09a004ba708a68f8bbd5500e6bec/data/music/test.json
    checksum: "30ace36589847eb6fcfd5709338a074b"
  - dest: assets/open/kdconv/travel_dev.json
    url: https://raw.githubusercontent.com/thu-coai/KdConv/653db76432de09a004ba708a68f8bbd5500e6bec/data/travel/dev.json
    checksum: "7c5190452ed45a18c27b346187d5cc5b"
  - dest: assets/open/kdconv/travel_test.json
    url: https://raw.githubusercontent.com/thu-coai/KdConv/653db76432de09a004ba708a68f8bbd5500e6bec/data/travel/test.json
    checksum: "5b5f9372774bf55ab06fb3cc0c3cf170"
  - dest: assets/open/ntrex/newstest2019-ref.zho-CN.txt
    url: https://raw.githubusercontent.com/MicrosoftTranslator/NTREX/8561f6a622db9edad1217683e5c83daefd8bb2bf/NTREX-128/newstest2019-ref.zho-CN.txt
    checksum: "7648062d2f9d1734200fcee41455bb22"
  - dest: assets/open/asap/train_sample.csv
    url: https://raw.githubusercontent.com/Meituan-Dianping/asap/975122a60065240124df62cb4d5dbfd19ed9ef2c/data/train_sample.csv
    checksum: "6c357e77e6553afa84d7d84c286e5850"
  - dest: assets/open/asap/dev_sample.csv
    url: https://raw.githubusercontent.com/Meituan-Dianping/asap/975122a60065240124df62cb4d5dbfd19ed9ef2c/data/dev_sample.csv
    checksum: "acd3358966c33c1835457310d8af4bc2"
  - dest: assets/open/asap/test_sample.csv
    url: https://raw.githubusercontent.com/Meituan-Dianping/asap/975122a60065240124df62cb4d5dbfd19ed9ef2c/data/test_sample.csv
    checksum: "6a163a108738c53ab7b9df09210adaaf"
  - dest: assets/open/fewfc/train_base.json
    url: https://raw.githubusercontent.com/TimeBurningFish/FewFC/ec6cac90238c04b45d4512a695ee6375fc72af2f/original/train_base.json
    checksum: "02c3dc2799a6753552eab9890329aeb3"
  - dest: assets/open/fewfc/dev_base.json
    url: https://raw.githubusercontent.com/TimeBurningFish/FewFC/ec6cac90238c04b45d4512a695ee6375fc72af2f/original/dev_base.json
    checksum: "833ce1da0134e21e11b7057e867ea306"
  - dest: assets/open/fewfc/test_trans.json
    url: https://raw.githubusercontent.com/TimeBurningFish/FewFC/ec6cac90238c04b45d4512a695ee6375fc72af2f/original/test_trans.json
    checksum: "898e3bc75c09a3cabda0bc844afe96a7"
  - dest: assets/open/fewfc/dev_trans.json
    url: https://raw.githubusercontent.com/TimeBurningFish/FewFC/ec6cac90238c04b45d4512a695ee6375fc72af2f/original/dev_trans.json
    checksum: "820516bc4c750dd3b31a75da0b9df328"
  - dest: assets/open/fewfc/train_trans_5_type.json
    url: https://raw.githubusercontent.com/TimeBurningFish/FewFC/ec6cac90238c04b45d4512a695ee6375fc72af2f/original/train_trans_5_type.json
    checksum: "34456ae52c49d4a58a8845428e92891a"
  - dest: assets/open/tatoeba/cmn.txt
    url: https://raw.githubusercontent.com/DaoChaShao/py-st-dl-translater-2.0/620408eda1721f683e2413778ad19e4f94691053/data/cmn.txt
    checksum: "cf9324e85fc1b8ee05c794cb7ff74e45"
  - dest: assets/open/thuocl/THUOCL_diming.txt
    url: https://raw.githubusercontent.com/thunlp/THUOCL/a30ce79d895d01ab5132a5c74c29703ff7efb4cc/data/THUOCL_diming.txt
    checksum: "850b54b479255470d54edcea45e2c0e1"
  - dest: assets/open/thuocl/THUOCL_lishimingren.txt
    url: https://raw.githubusercontent.com/thunlp/THUOCL/a30ce79d895d01ab5132a5c74c29703ff7efb4cc/data/THUOCL_lishimingren.txt
    checksum: "94250fdb063de5579f2bb105a65dca7d"

workflows:
  train: [plan, fetch, convert, fit, evaluate, report, show]
  distill: [plan-distill, fetch, convert, teach]
  ready: [ready-plan, ready-prepare, ready-convert, ready-teacher, ready-student, ready-ship]

# Most steps list no outputs, and so always run: weasel would miss a renamed file, or one that an
# override names. Training keeps a model whose inputs have not changed.
# Quote whole words, with single quotes. On Windows they reach the step, which removes them.
commands:
  - name: plan
    help: Print what the train workflow will do, and check its settings
    script:
      - >-
        python -m spacy_zh_attn_ner project plan '${vars.corpus}' 'configs/${vars.config}.cfg'
        'training/${vars.name}' --format '${vars.format}' --vectors '${vars.vectors}'
        --extend '${vars.extend}' --label-map '${vars.label_map}'
        --seed ${vars.seed} --gpu-id ${vars.gpu_id} ${vars.overrides}

  - name: fetch
    help: Download the corpus, unless it is here already, and verify its checksums
    script:
      - python -m spacy_zh_attn_ner project fetch '${vars.corpus}' --format '${vars.format}'

  - name: convert
    help: Convert the corpus to .spacy files
    script:
      - >-
        python -m spacy_zh_attn_ner project convert '${vars.corpus}' --format '${vars.format}'
        --ends '${vars.ends}' --encoding '${vars.encoding}'
        --extend '${vars.extend}' --label-map '${vars.label_map}'

  - name: fit
    help: Train a model, and keep the one that does best on the dev split
    script:
      - >-
        python -m spacy_zh_attn_ner project fit '${vars.corpus}' 'configs/${vars.config}.cfg'
        'training/${vars.name}' --reuse --extend '${vars.extend}' --vectors '${vars.vectors}'
        --seed ${vars.seed} --gpu-id ${vars.gpu_id} ${vars.overrides}

  - name: evaluate
    help: Score the model on the test split
    script:
      - >-
        python -m spacy_zh_attn_ner project evaluate 'training/${vars.name}/model-best'
        'corpus/${vars.corpus}/test.spacy' 'metrics/${vars.name}.json' --gpu-id ${vars.gpu_id}
    deps:
      - training/${vars.name}/model-best
      - corpus/${vars.corpus}/test.spacy

  - name: report
    help: Write a page of scores, thresholds and the worst errors on the dev split
    script:
      - >-
        python -m spacy_zh_attn_ner project report 'training/${vars.name}/model-best'
        'corpus/${vars.corpus}/dev.spacy' 'metrics/${vars.name}.html' --gpu-id ${vars.gpu_id}
    deps:
      - training/${vars.name}/model-best
      - corpus/${vars.corpus}/dev.spacy

  - name: show
    help: Print a few annotated test sentences, and how to load the model
    script:
      - >-
        python -m spacy_zh_attn_ner project show 'training/${vars.name}/model-best'
        'corpus/${vars.corpus}/test.spacy'
    deps:
      - training/${vars.name}/model-best
      - corpus/${vars.corpus}/test.spacy

  - name: plan-distill
    help: Print what the distill workflow will do, and check its settings
    script:
      - >-
        python -m spacy_zh_attn_ner project distill '${vars.corpus}' '${vars.config}' '${vars.name}'
        --plan --raw '${vars.raw}' --text-field '${vars.text_field}' --teacher '${vars.teacher}'
        --extend '${vars.extend}' --vectors '${vars.vectors}' --seed ${vars.seed}
        --gpu-id ${vars.gpu_id} ${vars.overrides}

  - name: teach
    help: Train a teacher, label the raw text with it, and train a fast model on that and the corpus
    script:
      - >-
        python -m spacy_zh_attn_ner project distill '${vars.corpus}' '${vars.config}' '${vars.name}'
        --raw '${vars.raw}' --text-field '${vars.text_field}' --teacher '${vars.teacher}'
        --vectors '${vars.vectors}' --seed ${vars.seed} --gpu-id ${vars.gpu_id} ${vars.overrides}

  - name: package
    help: Build a wheel of the model, which installs with pip and loads by name
    script:
      - >-
        python -m spacy_zh_attn_ner project package 'training/${vars.name}/model-best'
        'packages/${vars.name}' --metrics 'metrics/${vars.name}.json'
    deps:
      - training/${vars.name}/model-best

  - name: ready-plan
    help: Print what the ready workflow will train, and check its settings
    script:
      - >-
        python -m spacy_zh_attn_ner project distill ready ready ready --plan
        --raw assets/generated/raw.txt --teacher training/ready-teacher/model-last
        --vectors '${vars.vectors}' --seed ${vars.seed} --gpu-id ${vars.gpu_id} ${vars.overrides}

  - name: ready-prepare
    help: Fetch the ready pipeline's sources, and make its name lists, phrases and raw text
    script:
      - python scripts/check_written.py
      - python -m spacy_zh_attn_ner project fetch open
      - python scripts/prepare.py --vectors '${vars.vectors}'
    deps:
      - scripts
      - assets/written
    outputs:
      - assets/generated

  - name: ready-convert
    help: Convert the ready pipeline's labelled corpora into one
    script:
      - python -m spacy_zh_attn_ner project fetch ready
      - python -m spacy_zh_attn_ner project convert ready

  - name: ready-teacher
    help: Train the ready pipeline's teacher, which is the lower ten layers of BERT
    script:
      - >-
        python -m spacy_zh_attn_ner project fit ready configs/bert.cfg training/ready-teacher
        --reuse --seed ${vars.seed} --gpu-id ${vars.gpu_id}
        corpora.train.names=assets/generated/names.tsv corpora.train.names_rate=0.2
        corpora.dev.limit=100 initialize.after_init.evaluations=2
        training.max_epochs=1 training.batcher.size=1400 training.optimizer.learn_rate.peak=0.0016
        components.transformer.model.layers=10 components.transformer.model.frozen_layers=5
        components.transformer.model.dropout=0.0

  - name: ready-student
    help: Label the raw text with the teacher, and train the ready pipeline on it and the corpus
    script:
      - >-
        python -m spacy_zh_attn_ner project distill ready ready ready
        --raw assets/generated/raw.txt --teacher training/ready-teacher/model-last
        --vectors '${vars.vectors}' --seed ${vars.seed} --gpu-id ${vars.gpu_id}
        paths.names=assets/generated/names.tsv paths.gazetteer=assets/generated/gazetteer.tsv
        ${vars.overrides}

  - name: ready-ship
    help: Put the trained model into the package
    script:
      - python scripts/ship.py training/ready/model-last
    deps:
      - training/ready/model-last
