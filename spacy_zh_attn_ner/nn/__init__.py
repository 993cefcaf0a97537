"""The networks and the CRF. Nothing here knows spaCy or thinc."""
