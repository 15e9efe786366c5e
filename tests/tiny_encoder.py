"""A BERT with random weights, whose pieces are letters and whose window is short."""

from string import ascii_lowercase


def make_encoder(folder):
    import torch
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *ascii_lowercase]
    pieces += [f"##{letter}" for letter in ascii_lowercase]
    tokenizer = Tokenizer(models.WordPiece({p: n for n, p in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, model_max_length=22).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2}
    sizes |= {"vocab_size": len(pieces), "num_attention_heads": 2, "max_position_embeddings": 22}
    BertModel(BertConfig(initializer_range=0.3, **sizes)).save_pretrained(folder)
    return folder
