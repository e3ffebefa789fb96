import java.io.File;
import java.io.OutputStream;
import java.nio.file.Files;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.kerby.kerberos.kerb.client.KrbClient;
import org.apache.kerby.kerberos.kerb.server.SimpleKdcServer;

/**
 * Serves a copy of a local folder as /logs, from an HDFS on loopback with two NameNodes.
 *
 * <p>Usage: MiniHdfs LOGS [KDC_PORT]. A port switches Kerberos on. The working folder gets a client's
 * files, core-site.xml last. Anyone may read /logs, and nobody /private.
 */
public final class MiniHdfs {
  private static final String SERVICE = "cluster";
  private static final String REALM = "EXAMPLE.COM";

  private MiniHdfs() {}

  public static void main(String[] args) throws Exception {
    Configuration client = new Configuration(false);
    Configuration server = new HdfsConfiguration();
    if (args.length > 1) {
      secure(Integer.parseInt(args[1]), client, server);
    }
    // Small blocks make each log span several.
    server.setLong("dfs.namenode.fs-limits.min-block-size", 0);
    server.setLong("dfs.blocksize", 32 << 10);
    MiniDFSCluster cluster =
        new MiniDFSCluster.Builder(server, new File("data").getAbsoluteFile())
            .nnTopology(MiniDFSNNTopology.simpleHATopology())
            .build();

    // Clients try the lower address first; making that one the standby makes them fail over.
    String[] addresses = new String[2];
    for (int i = 0; i < addresses.length; i++) {
      addresses[i] = "localhost:" + cluster.getNameNodePort(i);
      client.set("dfs.namenode.rpc-address." + SERVICE + ".nn" + i, addresses[i]);
    }
    int active = addresses[0].compareTo(addresses[1]) > 0 ? 0 : 1;
    cluster.transitionToActive(active);
    FileSystem files = cluster.getFileSystem(active);
    files.copyFromLocalFile(new Path(args[0]), new Path("/logs"));
    files.mkdirs(new Path("/private"), new FsPermission((short) 0700));

    client.set("fs.defaultFS", "hdfs://" + SERVICE);
    client.set("dfs.nameservices", SERVICE);
    client.set("dfs.ha.namenodes." + SERVICE, "nn0,nn1");
    Files.writeString(new File("active").toPath(), addresses[active]);
    File draft = new File("core-site.draft");
    try (OutputStream out = Files.newOutputStream(draft.toPath())) {
      client.writeXml(out);
    }
    Files.move(draft.toPath(), new File("core-site.xml").toPath());
    Thread.currentThread().join();
  }

  /** Starts a KDC, and leaves krb5.conf, the servers' keytab, and a keytab and a ticket for alice. */
  private static void secure(int port, Configuration client, Configuration server) throws Exception {
    SimpleKdcServer kdc = new SimpleKdcServer();
    kdc.setWorkDir(new File("").getAbsoluteFile());
    kdc.setKdcRealm(REALM);
    kdc.setKdcHost("127.0.0.1");
    kdc.setKdcTcpPort(port);
    kdc.setAllowUdp(false);
    kdc.init();
    kdc.start();

    File keytab = new File("server.keytab").getAbsoluteFile();
    kdc.createPrincipals("hdfs/localhost", "HTTP/localhost");
    kdc.exportPrincipals(keytab);
    kdc.createPrincipal("alice", "alice's password");
    kdc.exportPrincipal("alice", new File("alice.keytab"));
    KrbClient kinit = kdc.getKrbClient();
    kinit.storeTicket(kinit.requestTgt("alice@" + REALM, "alice's password"), new File("alice.ticket"));

    client.set("hadoop.security.authentication", "kerberos");
    client.set("hadoop.rpc.protection", "privacy");
    client.set("dfs.data.transfer.protection", "privacy");
    client.set("dfs.namenode.kerberos.principal", "hdfs/_HOST@" + REALM);
    client.forEach(setting -> server.set(setting.getKey(), setting.getValue()));
    for (String node : new String[] {"namenode", "datanode"}) {
      server.set("dfs." + node + ".kerberos.principal", "hdfs/localhost@" + REALM);
      server.set("dfs." + node + ".keytab.file", keytab.getPath());
    }
    server.set("dfs.web.authentication.kerberos.principal", "HTTP/localhost@" + REALM);
    server.setBoolean("dfs.block.access.token.enable", true);
    server.setBoolean("ignore.secure.ports.for.testing", true);
    UserGroupInformation.setConfiguration(server);
  }
}
