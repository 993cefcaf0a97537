"""The thinc model: its architectures and wrappers, labels and tags, decoding and sentiment."""
