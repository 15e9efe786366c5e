"""Judge the conversion of Universal Dependencies (UD) against the authors' trees.

    python benchmarks/conversion.py TREEBANK.conllu train_5500.coarse.klp.gz PARSES.conllu...

It counts the words of the treebank that the conversion changes. Then it compares the authors' trees
of UIUC's training questions with ours, from each file of the workflow's parses of UIUC.
"""

import sys
from collections import Counter

from treekernels import Tree
from treekernels.trees.collapsing import collapse
from treekernels.trees.conllu_file import stream_conllu
from treekernels.trees.forms import build_tree
from treekernels.trees.klp import parse_line
from treekernels.trees.phrases import links_of
from treekernels.trees.sentence import as_released
from treekernels.utils.streams import numbered_lines


def changes(treebank):
    """Count the words by their relation with prepositions and conjunctions folded, and by ours."""
    counts, moved, sentences = Counter(), 0, 0
    for sentence in treebank:
        before, after = collapse(as_released(sentence)), collapse(sentence)
        sentences += list(before.values()) != as_released(list(after.values()))
        for index, word in before.items():
            new = after.get(index)
            moved += bool(new) and new.head != word.head
            if not new or new.relation != word.relation:
                names = word.relation, new.relation if new else "(dropped)"
                counts[tuple(name.partition("_")[0] for name in names)] += 1
    print(f"{sentences} of {len(treebank)} trees change, of {sum(map(len, treebank))} words")
    print(f"{counts.total()} words get another relation or go, and {moved} get another head")
    for name in sorted({old for old, _ in counts}):
        own = Counter({new: count for (old, new), count in counts.items() if old == name})
        print(name, own.total(), ", ".join(f"{k} {n}" for k, n in own.most_common()), sep="\t")


def dependencies(tree, labelled):
    links = links_of(tree)
    return Counter(
        (link.key, None if link.head is None else links[link.head].key, labelled and link.relation)
        for link in links
    )


def nearness(name, ours, theirs):
    """Print the F1 of the dependencies between keys, and the share of identical trees."""
    scores = []
    for labelled in (False, True):
        pairs = [[dependencies(t, labelled) for t in two] for two in zip(ours, theirs, strict=True)]
        shared = sum((a & b).total() for a, b in pairs)
        scores.append(2 * shared / sum(a.total() + b.total() for a, b in pairs))
    scores.append(sum(a == b for a, b in zip(ours, theirs, strict=True)) / len(ours))
    print(name, *(f"{100 * score:.1f}" for score in scores), sep="\t")


def main(treebank, klp, *parse_files):
    changes(list(stream_conllu(treebank)))
    examples = (example for _, line in numbered_lines(klp) for example in parse_line(line)[1])
    theirs = [Tree.parse(example.trees["grct"]) for example in examples]
    for file in parse_files:
        parses = list(stream_conllu(file))[: len(theirs)]
        print(f"\n{file}\n\tunlabelled\tlabelled\tidentical")
        nearness("folded only", [build_tree(as_released(p), "grct") for p in parses], theirs)
        nearness("converted", [build_tree(p, "grct") for p in parses], theirs)


if __name__ == "__main__":
    main(*sys.argv[1:])
