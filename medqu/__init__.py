"""MedQU."""
