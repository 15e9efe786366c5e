"""Living with a model: its scores and explanations, doubtful labels, and similar texts."""
