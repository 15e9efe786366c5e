"""Words in context as vectors, from a Hugging Face encoder."""
