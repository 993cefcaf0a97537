"""The `report` page: where a model goes wrong on labelled data."""
