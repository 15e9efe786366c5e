"""Training, storing and scoring models."""
