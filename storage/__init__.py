"""What MedQU keeps on disk: the study database, and users' own tables."""
