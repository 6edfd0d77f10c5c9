"""An annotator's way through a study."""
