"""Evaluating models, auditing labels, suggesting rows to label, and searching texts."""
