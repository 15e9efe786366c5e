import it.uniroma2.sag.kelp.data.example.Example;
import it.uniroma2.sag.kelp.data.example.SimpleExample;
import it.uniroma2.sag.kelp.data.manipulator.LexicalStructureElementManipulator;
import it.uniroma2.sag.kelp.data.representation.structure.similarity.LexicalStructureElementSimilarity;
import it.uniroma2.sag.kelp.data.representation.structure.similarity.compositional.sum.CompositionalNodeSimilaritySum;
import it.uniroma2.sag.kelp.data.representation.tree.TreeRepresentation;
import it.uniroma2.sag.kelp.kernel.Kernel;
import it.uniroma2.sag.kelp.kernel.tree.PartialTreeKernel;
import it.uniroma2.sag.kelp.kernel.tree.SmoothedPartialTreeKernel;
import it.uniroma2.sag.kelp.wordspace.Wordspace;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Times KeLP on the upper triangle of a Gram matrix, for peers.py.
 *
 * <p>Arguments: FOLDER PTK|SPTK|CSPTK LAM MU TERMINAL_FACTOR THRESHOLD SAME_POS SAME_RELATION. Reads
 * trees.txt and space.txt in FOLDER, writes the unnormalised triangle to gram.bin as big-endian
 * floats, and prints pairs a second.
 */
public class KelpGram {
    static final String TREE = "tree";
    static final double WARM_UP_SECONDS = 2, TIMED_SECONDS = 1;

    public static void main(String[] args) throws Exception {
        Path folder = Path.of(args[0]);
        List<Example> trees = new ArrayList<>();
        for (String line : Files.readAllLines(folder.resolve("trees.txt"))) {
            var tree = new TreeRepresentation();
            tree.setDataFromText(line);
            var example = new SimpleExample();
            example.addRepresentation(TREE, tree);
            trees.add(example);
        }
        Kernel kernel = kernel(args, trees);

        // KeLP sorts a tree's nodes and grows its buffers at first use: keep that off the clock.
        // The kernel has no cache of values, so every pass computes every pair.
        trees.forEach(kernel::squaredNorm);
        int count = trees.size();
        float[] values = new float[count * (count + 1) / 2];
        pairsASecond(kernel, trees.subList(0, Math.min(count, 100)), values, WARM_UP_SECONDS);
        System.out.println(pairsASecond(kernel, trees, values, TIMED_SECONDS));

        ByteBuffer bytes = ByteBuffer.allocate(Float.BYTES * values.length);
        bytes.asFloatBuffer().put(values);
        Files.write(folder.resolve("gram.bin"), bytes.array());
    }

    /** Also stores each node's vector in the node, which spares KeLP a look-up for each pair. */
    static Kernel kernel(String[] args, List<Example> trees) throws Exception {
        float lam = Float.parseFloat(args[2]), mu = Float.parseFloat(args[3]);
        float terminal = Float.parseFloat(args[4]), threshold = Float.parseFloat(args[5]);
        boolean samePos = Boolean.parseBoolean(args[6]);
        boolean sameRelation = Boolean.parseBoolean(args[7]);
        if (args[1].equals("PTK")) {
            return new PartialTreeKernel(lam, mu, terminal, TREE);
        }
        var space = new Wordspace(Path.of(args[0], "space.txt").toString());
        trees.forEach(new LexicalStructureElementManipulator(space, TREE)::manipulate);
        var similarity = new LexicalStructureElementSimilarity(space);
        if (args[1].equals("CSPTK")) {
            var sum = new CompositionalNodeSimilaritySum(space, true, sameRelation);
            sum.setRepresentationToBeEnriched(TREE);
            trees.forEach(sum::manipulate);
            similarity = sum;
        }
        similarity.setAllowDifferentPOS(!samePos);
        var kernel = new SmoothedPartialTreeKernel(lam, mu, terminal, threshold, similarity, TREE);
        kernel.setMaxSubseqLeng(Integer.MAX_VALUE); // by default it stops at 20 children
        return kernel;
    }

    /** Fills `values` with the triangle, again and again until `seconds` have passed. */
    static double pairsASecond(Kernel kernel, List<Example> trees, float[] values, double seconds) {
        Example[] rows = trees.toArray(Example[]::new);
        long pairs = 0, start = System.nanoTime();
        double elapsed;
        do {
            int at = 0;
            for (int i = 0; i < rows.length; i++) {
                for (int j = i; j < rows.length; j++) {
                    values[at++] = kernel.innerProduct(rows[i], rows[j]);
                }
            }
            pairs += at;
            elapsed = (System.nanoTime() - start) / 1e9;
        } while (elapsed < seconds);
        return pairs / elapsed;
    }
}
