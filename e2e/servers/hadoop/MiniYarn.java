import com.google.inject.servlet.GuiceFilter;
import java.io.File;
import java.io.OutputStream;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.MiniYARNCluster;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;

/**
 * Runs a YARN of one node, and an HDFS with an empty /logs, on loopback.
 *
 * <p>The working folder gets a client's files, core-site.xml last. The queue "default" has all of the
 * node, and one container may have 2 GiB.
 */
public final class MiniYarn {
  private MiniYarn() {}

  public static void main(String[] args) throws Exception {
    // The servers' threads would otherwise keep a failed start alive.
    Thread.currentThread().setUncaughtExceptionHandler((thread, failure) -> {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1);
    });
    Configuration server = new YarnConfiguration();
    MiniDFSCluster hdfs = new MiniDFSCluster.Builder(server, new File("data").getAbsoluteFile()).build();
    hdfs.getFileSystem().mkdirs(new Path("/logs"));

    Configuration client = new Configuration(false);
    client.set("yarn.scheduler.maximum-allocation-mb", "2048");
    client.set("yarn.scheduler.minimum-allocation-mb", "128");
    client.set("yarn.resourcemanager.am.max-attempts", "1");
    client.forEach(setting -> server.set(setting.getKey(), setting.getValue()));
    server.set("yarn.minicluster.yarn.nodemanager.resource.memory-mb", "4096");
    server.set("yarn.scheduler.capacity.root.queues", "default");
    server.set("yarn.scheduler.capacity.root.default.capacity", "100");
    server.set("yarn.scheduler.capacity.maximum-am-resource-percent", "1");
    server.set("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", "100");
    server.set("yarn.nodemanager.vmem-check-enabled", "false");
    server.set("yarn.nodemanager.disk-health-checker.enable", "false");
    server.set("yarn.nodemanager.admin-env", "JAVA_HOME=" + System.getProperty("java.home"));
    server.set("yarn.resourcemanager.bind-host", "127.0.0.1");
    server.set("yarn.nodemanager.bind-host", "127.0.0.1");
    try (OneNode yarn = new OneNode()) {
      yarn.init(server);
      yarn.start();
      yarn.waitForNodeManagersToConnect(60_000);
      routes().set(null, yarn.managersRoutes);
      for (String address : List.of("address", "scheduler.address", "webapp.address")) {
        client.set("yarn.resourcemanager." + address, yarn.getConfig().get("yarn.resourcemanager." + address));
      }
      write(client, "yarn-site.xml");
      Configuration core = new Configuration(false);
      core.set("fs.defaultFS", hdfs.getURI().toString());
      write(core, "core-site.xml");
      Thread.currentThread().join();
    }
  }

  /** Guice keeps one set of web routes for a whole JVM, so the node's would replace the ResourceManager's REST API. */
  private static Field routes() throws ReflectiveOperationException {
    Field routes = GuiceFilter.class.getDeclaredField("pipeline");
    routes.setAccessible(true);
    return routes;
  }

  private static final class OneNode extends MiniYARNCluster {
    private volatile Object managersRoutes;

    OneNode() {
      super("yarn", 1, 1, 1);
    }

    @Override
    protected ResourceManager createResourceManager() {
      return new ResourceManager() {
        @Override
        protected void startWepApp() {
          super.startWepApp();
          try {
            managersRoutes = routes().get(null);
          } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
          }
        }
      };
    }
  }

  private static void write(Configuration settings, String name) throws Exception {
    File draft = new File("draft");
    try (OutputStream out = Files.newOutputStream(draft.toPath())) {
      settings.writeXml(out);
    }
    Files.move(draft.toPath(), new File(name).toPath());
  }
}
