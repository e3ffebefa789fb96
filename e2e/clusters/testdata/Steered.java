import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/** Counts three rows and notes that in the file that it is given. With 7 shuffle partitions it then fails, and with 9 it hangs. */
public final class Steered {
  private Steered() {}

  public static void main(String[] args) throws Exception {
    try (JavaSparkContext spark = new JavaSparkContext(new SparkConf())) {
      String partitions = spark.getConf().get("spark.sql.shuffle.partitions", "own");
      spark.parallelize(List.of(1, 2, 3), 1).count();
      Files.writeString(Path.of(args[0]), partitions + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
      if (partitions.equals("7")) {
        throw new IllegalStateException("seven is too few");
      } else if (partitions.equals("9")) {
        Thread.sleep(600_000);
      }
    }
  }
}
